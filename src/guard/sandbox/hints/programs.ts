// Hints for a program that is missing in the sandbox, or that the sandbox gets in the way of.

import path from "node:path";
import { findProgram } from "../../../core/base/find-program.js";
import { realPathOf } from "../../../core/base/paths.js";
import { socketBan } from "../backends/machine-sockets.js";
import { ruleAgainst } from "../profile/path-rules.js";
import { type Evidence, NAME_A_FOLDER, shown } from "./evidence.js";

const NOT_FOUND = [
  /(?:^|: )([\w.+-]+): (?:command )?not found$/m,
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/,
  /\benv: ['‘]?([\w.+-]+)['’]?: No such file/,
  /_execute_child[\s\S]*No such file or directory: '([\w.+-]+)'/,
];
const BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const NEEDS_NO_SANDBOX = /No usable sandbox|without --no-sandbox|Failed to move to new namespace|SUID sandbox helper/;
const NO_BROWSER = /Executable doesn't exist at|Could not find (Chrome|Chromium)|Failed to download Chrom/;
const SOCKET_REFUSED = /(listen|connect|bind) EPERM|socket[\s\S]{0,400}Operation not permitted/i;
const NEEDS_SOCKETS = /\b(soffice|libreoffice|chromium|google-chrome)\b/i;

export function missingProgramHint({ profile, outside, output }: Evidence): string | undefined {
  const name = NOT_FOUND.map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  if (name === undefined) return undefined;
  if (profile.container) {
    return `The sandbox's image has no ${name}. The operator can add it to the image, or with sandbox.docker.setupCommand.`;
  }
  const onPath = (program: string): string | undefined => findProgram(program, { PATH: profile.searchPath });
  const found = findProgram(name, { PATH: outside.searchPath });
  if (found === undefined || ruleAgainst(outside.rules, realPathOf(found), "read")) {
    if (onPath(`${name}3`)) return `This machine has ${name}3, but no ${name}.`;
    return `${name} is not installed on this machine, so running outside the sandbox won't help. The person can install it.`;
  }
  const folder = path.dirname(realPathOf(found));
  return (
    `${name} is on this machine, in ${shown(folder)}, which the sandbox doesn't show. The operator can add ` +
    `${shown(`${folder}:${folder}:ro`)} to sandbox.docker.binds, or \`skillmoat exec --host\` asks to run it outside.`
  );
}

export function browserHint({ profile, output }: Evidence): string | undefined {
  if (NEEDS_NO_SANDBOX.test(output)) {
    return "Chromium cannot start its own sandbox inside this one. Start it with --no-sandbox; this sandbox still confines it.";
  }
  if (!NO_BROWSER.test(output)) return undefined;
  const browser = BROWSERS.map((name) => findProgram(name, { PATH: profile.searchPath })).find(Boolean);
  if (browser === undefined) {
    return "No browser can be downloaded in the sandbox. The person can install Chromium, or run `playwright install chromium`.";
  }
  const file = shown(browser);
  return (
    `No browser can be downloaded in the sandbox. Use the system's: launch(executable_path=${file}, args=["--no-sandbox"]) in ` +
    `Python, or launch({ executablePath: ${file}, args: ["--no-sandbox"] }) in JavaScript.`
  );
}

export function socketHint({ profile, output, argv }: Evidence): string | undefined {
  const wasRefused = SOCKET_REFUSED.test(output);
  // LibreOffice fails without printing anything.
  const mayNeedThem = NEEDS_SOCKETS.test(`${argv.join(" ")}\n${output}`);
  if (profile.backend !== "bubblewrap" || !(wasRefused || mayNeedThem)) return undefined;
  const ban = socketBan(profile, () => !wasRefused);
  if (ban === undefined) return undefined;
  const lead = "Unix sockets, which programs such as LibreOffice and Chromium need, are off in this sandbox, because";
  if (ban.cause === "network") {
    return `${lead} it shares the host's network. Run this step without the network: as a command that names no granted skill, with sandbox.docker.network "none".`;
  }
  const setting = "the operator can take it out of workspaceAccess or sandbox.docker.binds";
  return `${lead} a program on the host could be listening in ${shown(ban.folder)}. They work on a draft: ${setting}, and the folder can be named ${NAME_A_FOLDER}.`;
}

export function overlayHint({ profile, output }: Evidence): string | undefined {
  const hasOverlay = profile.mounts.some(({ overlay }) => overlay);
  const copy = "the operator can run `skillmoat config set drafts.method copy`, which holds for new drafts";
  if (/EXDEV|cross-device link/i.test(output)) {
    return hasOverlay
      ? `A draft cannot rename a folder that was there before it, or rename across its edge. Use \`mv\` or shutil.move, which copy instead, or ${copy}.`
      : "Each folder in the sandbox is a disk of its own, so nothing can be renamed from one to another. Use `mv` or shutil.move.";
  }
  if (!hasOverlay || !/EOVERFLOW|Value too large for defined data type/i.test(output)) return undefined;
  return `This draft cannot change a file of another user or group. Write to a new name, or ${copy}.`;
}
