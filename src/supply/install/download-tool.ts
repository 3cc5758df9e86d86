import fs from "node:fs";
import path from "node:path";
import { digestOf, sha256 } from "../../core/base/digest.js";
import { failure, refusal } from "../../core/base/errors.js";
import { httpRequest, parseHttpUrl } from "../../core/base/http.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { obtainApproval } from "../../guard/approvals/answers.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { ExecResult } from "../../guard/exec/request.js";
import { effectivePolicy } from "../../guard/rules/effective-policy.js";
import type { InstallSpec, Skill } from "../../skills/format/skill.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { MAX_ARCHIVE_BYTES, readArchive, safeRelativePath } from "../bundle/read-archive.js";
import { writeFolder } from "../bundle/write-folder.js";
import { DOWNLOAD_REQUEST } from "./download-request.js";

export type StepResult = Pick<ExecResult, "status" | "exitCode" | "reason" | "approvalId">;

/** A skill may put downloads in its own tools folder and nowhere else. */
function targetOf({ locations, machine }: Context, skill: Skill, { targetDir }: InstallSpec): string {
  const name = skill.key.replace(/[^\p{L}\p{N}_-]/gu, "-");
  const ours = path.join(locations.stateDir, "tools", name);
  const theirs = path.join(locations.openclaw.stateDir, "tools", name);
  const target = targetDir === undefined ? ours : resolveUserPath(targetDir, machine.homeDir, ours);
  if ([ours, theirs].some((folder) => isInside(realPathOf(folder), realPathOf(target)))) return target;
  throw refusal(
    "path_escapes",
    msg`${skill.name} wants its download in ${target}, outside ${ours}.`,
    "Download it yourself, if you trust it.",
  );
}

async function unpack(bytes: Buffer, url: URL, spec: InstallSpec): Promise<Bundle> {
  const name = safeRelativePath(path.posix.basename(url.pathname)) || "download";
  if (!(spec.extract ?? (spec.archive !== undefined || /\.(?:zip|tgz|tbz2?|tar|tar\.\w+)$/i.test(name)))) {
    return { files: [{ path: name, bytes, executable: spec.bins.length > 0 }] };
  }
  const { files, links = [] } = await readArchive(bytes, name);
  const stripped = <T extends { path: string }>(entries: T[]): T[] =>
    entries
      .map((entry) => ({
        ...entry,
        path: entry.path
          .split("/")
          .slice(Math.max(0, spec.stripComponents ?? 0))
          .join("/"),
      }))
      .filter((entry) => entry.path !== "");
  return { files: stripped(files), links: stripped(links) };
}

/** Carries out a `download` spec once it is approved. It starts no process, and keeps nothing whose checksum is wrong. */
export async function downloadTool(context: Context, skill: Skill, spec: InstallSpec, waitSeconds = 0): Promise<StepResult> {
  const url = parseHttpUrl(spec.url ?? "");
  const target = targetOf(context, skill, spec);
  const checksum = spec.sha256?.toLowerCase() ?? "";
  if (!/^[\da-f]{64}$/.test(checksum)) {
    throw refusal(
      "checksum_missing",
      msg`The download of ${url.href} has no sha256, so it can't be checked.`,
      "Ask the skill's author to add one.",
    );
  }
  const receipt = path.join(target, `.${checksum}`);
  if (statOf(receipt)) return { status: "ran", exitCode: 0, reason: `It is already in ${target}.`, approvalId: null };
  if (effectivePolicy(context).security === "deny")
    return { status: "denied", exitCode: null, reason: 'Installers are off (security is "deny").', approvalId: null };
  const summary = `${skill.name} downloads ${url} (sha256 ${checksum}) into ${target}`;
  const content = {
    kind: "download",
    digest: digestOf([spec, target]),
    summary,
    details: { skill: skill.name, url: url.href, checksum, target },
  } as const;
  const { request, spend } = await obtainApproval(context, DOWNLOAD_REQUEST, content, waitSeconds * 1000);
  const { id, status } = request;
  if (status === "pending")
    return { status: "needs_approval", exitCode: null, reason: "A download needs an approval.", approvalId: id };
  if (!spend(() => appendEvent(context, { action: "download", outcome: "started", subject: summary, skill: skill.name })))
    return { status: "denied", exitCode: null, reason: "The download was not allowed.", approvalId: id };
  const { status: httpStatus, body } = await httpRequest({ url, maxBytes: MAX_ARCHIVE_BYTES, signal: context.signal });
  if (httpStatus !== 200) throw failure("download_failed", msg`${url.href} answered ${httpStatus}.`, "Try again later.");
  const matches = sha256(body) === checksum;
  appendEvent(context, { action: "download", outcome: matches ? "done" : "refused", subject: summary, skill: skill.name });
  if (!matches)
    throw refusal(
      "hash_mismatch",
      msg`${url.href} has sha256 ${sha256(body)}, not ${checksum}.`,
      "Nothing was kept. Tell the skill's author.",
    );
  writeFolder(target, await unpack(body, url, spec));
  fs.writeFileSync(receipt, "");
  return { status: "ran", exitCode: 0, reason: `It is in ${target}.`, approvalId: id };
}
