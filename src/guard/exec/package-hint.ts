// What to say when a command lacked a Python or Node package, or tried to install one in the sandbox.

import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { packageOfImport } from "../../skills/format/import-names.js";
import { type InstallLine, installLinesIn } from "../../skills/format/install-lines.js";
import { packageNameOf } from "../../skills/format/package-specs.js";
import { type Environment, listEnvironments } from "../../skills/loading/environments.js";
import { loadSkills } from "../../skills/loading/load.js";
import { allowedSkillFolders } from "../sandbox/allowed-skills.js";
import type { ExecResult } from "./request.js";
import { environmentTarget } from "./runtime.js";
import { setupCall } from "./setup-call.js";

const SEARCHED_LENGTH = 8000;
const MISSING_IN_PYTHON = /No module named '?([\w.]+)/g;
const MISSING_IN_NODE = /Cannot find (?:module|package) '([^']+)'/g;
const INSTALL_FAILED = /^(?:ERROR|error): |^npm (?:error|ERR!)|not found$/m;

export interface Attempt {
  /** The command as it was given. */
  text: string;
  /** The real folder of the skill that it ran for. */
  baseDir: string | undefined;
}

function missingImports(output: string): InstallLine[] {
  const lines = [["pip", MISSING_IN_PYTHON] as const, ["npm", MISSING_IN_NODE] as const].map(([manager, pattern]) => ({
    manager,
    specs: [...output.matchAll(pattern)].flatMap(([, imported = ""]) => packageOfImport(manager, imported) ?? []),
  }));
  return lines.filter(({ specs }) => specs.length > 0);
}

export async function packageHint(context: Context, { text, baseDir }: Attempt, result: ExecResult): Promise<string | undefined> {
  const output = `${result.stdout.slice(-SEARCHED_LENGTH)}\n${result.stderr.slice(-SEARCHED_LENGTH)}`;
  const isSandboxed = result.where === "sandbox";
  const installs = isSandboxed && (result.exitCode || INSTALL_FAILED.test(output)) ? installLinesIn(text) : [];
  const imports = missingImports(output);
  // Where pip found everything in place, whatever failed came after it.
  const failedInstalls = /already satisfied/.test(output) && !INSTALL_FAILED.test(output) ? [] : installs;
  const lines = [...failedInstalls, ...imports];
  if (lines.length === 0) return undefined;

  const specsOf = (manager: string): string[] => [
    ...new Set(lines.filter((line) => line.manager === manager).flatMap(({ specs }) => specs)),
  ];
  const wanted = { pip: specsOf("pip"), npm: specsOf("npm") };
  const listed = [...wanted.pip, ...wanted.npm].join(", ");
  const hasAll = ({ packages }: Environment): boolean =>
    listed !== "" &&
    lines.every(({ manager, specs }) =>
      specs.every((spec) => packages.some((each) => each.manager === manager && each.name === packageNameOf(manager, spec))),
    );
  const target = environmentTarget(context, result.where);
  const holders = listEnvironments(context).filter((each) => each.target === target && hasAll(each));
  const allowed = await allowedSkillFolders(context);
  const skills = (await loadSkills(context)).skills.filter((skill) => allowed.includes(skill.baseDir));
  const own = skills.find((skill) => skill.baseDir === baseDir);
  const holding = skills.filter((skill) => holders.some((each) => each.baseDir === skill.baseDir));

  if (own !== undefined && holding.includes(own)) {
    return imports.length > 0 ? undefined : `${own.name}'s environment already has ${listed}. Leave out the install step.`;
  }
  const naming = (name: string): string =>
    context.principal.kind === "operator" ? `--skill ${shellQuote(name)}` : `skill: "${name}"`;
  const opening =
    failedInstalls.length > 0 ? "Packages can't be installed from inside the sandbox." : `It needs the package ${listed}.`;
  const other = holding[0] && `${holding[0].name}'s environment has ${listed}: run the command with ${naming(holding[0].name)}.`;
  if (own === undefined && other) return `${opening} ${other}`;
  // An ordinary host command is none of a skill's business.
  if (own === undefined && !isSandboxed) return undefined;
  const name = own?.name ?? "NAME";
  const hostFlag = target === environmentTarget(context, "sandbox") ? "" : " On the host it takes `skills deps --host`.";
  const which = own === undefined ? ", where NAME is the skill that you are following" : "";
  const call = setupCall(context, name, wanted);
  const again = own?.manifest ? "run the skill again" : `run the command with ${naming(name)}`;
  const steps = `Ask with ${call}${which}, then ${again}${installs.length > 0 ? " and no install step" : ""}.`;
  return [`${opening} ${steps}${hostFlag}`, other && `Or: ${other}`].filter(Boolean).join(" ");
}
