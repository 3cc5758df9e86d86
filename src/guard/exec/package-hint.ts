// What to say when a command lacked a Python or Node package, or tried to install one in the sandbox.

import path from "node:path";
import { findProgram } from "../../core/base/find-program.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { listCode } from "../../skills/format/code-files.js";
import { packageOfImport } from "../../skills/format/import-names.js";
import { installLinesIn } from "../../skills/format/install-lines.js";
import type { Manager, PackageSpecs } from "../../skills/format/package-specs.js";
import { MANAGERS, packageNameOf, specsKey } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import { declaredBy, environmentJudge, missingEnvironmentCall, setupCall } from "../../skills/loading/environment-status.js";
import { type Environment, listEnvironments } from "../../skills/loading/environments.js";
import { recentSkills } from "../../skills/loading/watched.js";
import { allowedSkillFolders } from "../sandbox/allowed-skills.js";
import type { Where } from "../sandbox/environment-target.js";
import { environmentTarget } from "../sandbox/environment-target.js";
import { isSystemPath } from "../sandbox/profile/machine-programs.js";
import type { ExecResult } from "./request.js";

const SEARCHED_LENGTH = 8000;
const MISSING_IN_PYTHON = /No module named '?([\w.]+)/g;
const MISSING_IN_NODE = /Cannot find (?:module|package) '([^']+)'/g;
const MISSING_BROWSER = /Executable doesn't exist at .*playwright|\bplaywright install\b/;
const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];
const INSTALL_FAILED = /^(?:ERROR|error): |^npm (?:error|ERR!)|PEP 668|not found$/m;

export interface Attempt {
  /** The command as it was given. */
  text: string;
  /** The real folder of the skill that the command ran for. */
  baseDir: string | undefined;
}

/** What a command lacked, and the skills that the caller may use. */
interface MissingPackages {
  context: Context;
  where: Where;
  skills: Skill[];
  /** The skill that the command ran for. */
  own: Skill | undefined;
  wanted: PackageSpecs;
  triedToInstall: boolean;
}

export async function packageHint(context: Context, { text, baseDir }: Attempt, result: ExecResult): Promise<string | undefined> {
  const output = `${result.stdout.slice(-SEARCHED_LENGTH)}\n${result.stderr.slice(-SEARCHED_LENGTH)}`;
  const installs = result.where === "sandbox" && installFailed(result, output) ? installLinesIn(text) : [];
  const modules = [...output.matchAll(MISSING_IN_PYTHON)].map(([, name = ""]) => name).filter((name) => name !== "pip");
  const imports = { pip: modules, npm: [...output.matchAll(MISSING_IN_NODE)].map(([, name = ""]) => name) };
  const specsOf = (manager: Manager): string[] => {
    const named = installs.filter((line) => line.manager === manager).flatMap(({ specs }) => specs);
    return [...new Set(named.length > 0 ? named : imports[manager].flatMap((name) => packageOfImport(manager, name) ?? []))];
  };
  const wanted = { pip: specsOf("pip"), npm: specsOf("npm") };
  const lacksBrowser = result.where === "sandbox" && MISSING_BROWSER.test(`${text}\n${output}`);
  if (installs.length === 0 && specsKey(wanted) === "") return lacksBrowser ? browserHint(context) : undefined;

  const allowed = new Set(await allowedSkillFolders(context));
  const skills = (await recentSkills(context)).filter((skill) => allowed.has(skill.baseDir));
  const own = skills.find((skill) => skill.baseDir === baseDir);
  const where: Where = result.where === "sandbox" ? "sandbox" : "machine";
  const missing = { context, where, skills, own, wanted, triedToInstall: installs.length > 0 };
  return ownModuleHint(own, modules) ?? (await setupHint(missing));
}

/** Playwright's browsers are not packages, so an environment doesn't include them. */
function browserHint({ machine }: Context): string {
  const download =
    "The operator can fetch Playwright's own with `skillmoat exec --host --skill NAME -- playwright install chromium`.";
  const own = BROWSERS.map((name) => findProgram(name, machine.env)).find(
    (file) => file !== undefined && isSystemPath(realPathOf(file)),
  );
  const use = own && `Use the system's: launch(executable_path="${own}"), or executablePath in Node.`;
  return ["Playwright has no browser here, and the sandbox can't download one.", use, download].filter(Boolean).join(" ");
}

/** If pip found everything already installed, the failure came from a later step. */
function installFailed({ exitCode }: ExecResult, output: string): boolean {
  return INSTALL_FAILED.test(output) || (exitCode !== 0 && !output.includes("already satisfied"));
}

/** Never suggest installing a module that the skill itself contains: a package of that name would be someone else's code. */
function ownModuleHint(skill: Skill | undefined, modules: readonly string[]): string | undefined {
  const top = modules[0]?.split(".")[0];
  if (skill === undefined || top === undefined) return undefined;
  const { files, folders } = listCode(skill.baseDir);
  const found = [...folders, ...files].find((entry) => [top, `${top}.py`].includes(path.basename(entry)));
  if (found === undefined) return undefined;
  const folder = path.join(skill.baseDir, path.dirname(found));
  return `${top} is one of ${skill.name}'s own modules. Put PYTHONPATH=${shellQuote(folder)} before the command.`;
}

/** The skills whose environments have all the wanted packages. */
function holdersOf({ context, where, skills, wanted }: MissingPackages): Skill[] {
  if (specsKey(wanted) === "") return [];
  const hasAll = ({ packages }: Environment): boolean =>
    MANAGERS.every((manager) =>
      wanted[manager].every((spec) =>
        packages.some((each) => each.manager === manager && each.name === packageNameOf(manager, spec)),
      ),
    );
  const target = environmentTarget(context, where);
  const holders = listEnvironments(context).filter((each) => each.target === target && hasAll(each));
  return skills.filter((skill) => holders.some(({ baseDir }) => baseDir === skill.baseDir));
}

function skillArgument({ principal }: Context, name: string): string {
  return principal.kind === "operator" ? `--skill ${shellQuote(name)}` : `skill: "${name}"`;
}

async function setupHint(missing: MissingPackages): Promise<string | undefined> {
  const { context, where, own, wanted, triedToInstall } = missing;
  const listed = [...wanted.pip, ...wanted.npm].join(", ");
  const holders = holdersOf(missing);
  if (own !== undefined && holders.includes(own)) {
    if (!triedToInstall) return undefined;
    const call = setupCall(context, own.name, wanted);
    return `${own.name}'s environment already has ${listed}, so leave out the install step. For another version, ask with ${call}.`;
  }
  const opening = triedToInstall ? "Packages can't be installed from inside the sandbox." : `It needs the package ${listed}.`;
  const holder = own?.manifest ? undefined : holders[0];
  const other =
    holder && `${holder.name}'s environment has ${listed}: run the command with ${skillArgument(context, holder.name)}.`;
  if (own === undefined && other) return `${opening} ${other}`;
  // An unsandboxed command that belongs to no skill gets no package hint.
  if (own === undefined && where === "machine") return undefined;
  const again = own?.manifest ? "run the skill again" : `run the command with ${skillArgument(context, own?.name ?? "NAME")}`;
  const steps = `Ask with ${await callFor(missing)}, then ${again}${triedToInstall ? " and no install step" : ""}.`;
  const isApart = environmentTarget(context, where) !== environmentTarget(context, "sandbox");
  return [opening, steps, isApart && "For the host, `skills deps` needs --host.", other && `Or: ${other}`]
    .filter(Boolean)
    .join(" ");
}

async function callFor({ context, where, own, wanted, triedToInstall }: MissingPackages): Promise<string> {
  if (own === undefined) return `${setupCall(context, "NAME", wanted)}, where NAME is the skill that you are following`;
  const status = (await environmentJudge(context, [own], environmentTarget(context, where)))(own);
  if (status !== "missing" || triedToInstall) return setupCall(context, own.name, wanted);
  const declared = await declaredBy(context, own);
  const isDeclared = MANAGERS.every((manager) =>
    wanted[manager].every((name) => declared[manager].some((spec) => packageNameOf(manager, spec) === name)),
  );
  if (isDeclared) return missingEnvironmentCall(context, own);
  return `${setupCall(context, own.name, wanted)} (which also installs what the skill declares; that may be enough)`;
}
