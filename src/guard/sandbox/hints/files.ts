// Hints for a file that a command couldn't find or couldn't change.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../../core/base/paths.js";
import { AGENT_SETTINGS } from "../profile/agent-files.js";
import { GIT_SETTINGS } from "../profile/git-rules.js";
import { mountAt } from "../profile/layout.js";
import { isSystemPath } from "../profile/machine-programs.js";
import { foldersBetween, pathRule, ruleAgainst, statIfReachable } from "../profile/path-rules.js";
import { SKILL_ROOT } from "../profile/protected-paths.js";
import { folderInSandbox, SKILLS_TARGET } from "../profile/skill-folders.js";
import { wasSetAside } from "../state/store.js";
import { type Evidence, fileNamesIn, linesWith, NAME_A_FOLDER, pathInside, scratchTarget, shown } from "./evidence.js";

const MISSING =
  /no such file|ENOENT|not found|not exist|n't exist|can(no|')t (open|find|cd|access)|unable to open|could not (be loaded|open|find)|nonexistent/i;
const LOCKED = /read-only file system|EROFS|resource busy|EBUSY/i;
const DENIED = /permission denied|EACCES/i;
const KERNEL = /^\/(proc|sys|dev)(\/|$)/;
const GIT_HINT =
  "The sandbox cannot write a repository's hooks or config. Run `git init` or `git config` with `skillmoat exec --host`, " +
  "or give one command its settings with `git -c NAME=VALUE`.";
const SUBMODULE_HINT =
  "A submodule's repository is read-only in the sandbox, though its files are not. Edit them here, apply the draft if there is one, " +
  "and commit in the submodule with `skillmoat exec --host`.";
const SKILL_HINT =
  "A skill's shipped files are read-only. To change them, propose it in the Workshop (`workshop_propose`, or `skillmoat skills workshop`). " +
  "A command that names the skill can keep data in its home, `~`.";

/** The hint is the same whether or not the protected path exists, so that it reveals nothing. */
function protectedHint(file: string, { outside }: Evidence): string | undefined {
  const rule = ruleAgainst(outside.rules, file, "read") ?? ruleAgainst(outside.rules, pathRule(file, "open", "").path, "read");
  return rule && `${shown(file)} is a protected path (${rule.what}), which no sandbox shows. Ask the person for what you need.`;
}

export function missingFileHint(evidence: Evidence): string | undefined {
  const lines = linesWith(MISSING, evidence);
  const denied = fileNamesIn(linesWith(DENIED, evidence)).map((name) => pathInside(name, evidence));
  const hidden = denied.find((file) => mountAt(evidence.profile.mounts, file)?.access === "hidden");
  if (hidden !== undefined) return protectedHint(hidden, evidence);
  if (lines.length === 0) return undefined;
  // Some programs don't say which file they missed.
  const named = fileNamesIn(lines);
  const names = named.some((name) => /[/.]\w/.test(name)) ? named : [...named, ...fileNamesIn(evidence.argv.slice(1))];
  const hints = names.map(
    (name) => setAsideHint(name, evidence) ?? shippedFileHint(name, evidence) ?? hintForMissing(name, evidence),
  );
  return hints.find((hint) => hint !== undefined) ?? named.map((name) => emptiedHint(name, evidence)).find(Boolean);
}

function setAsideHint(name: string, evidence: Evidence): string | undefined {
  const { state, home } = evidence.profile;
  if (state === undefined || home === undefined) return undefined;
  const file = pathInside(name, evidence);
  const skill = [state.skillFolder, folderInSandbox(state.skillFolder)].find((folder) => isInside(folder, file));
  const below = path.relative(skill ?? home.path, file);
  if (below === "" || below.startsWith("..") || !wasSetAside(state, skill ? "layer" : "home", below)) return undefined;
  return (
    `${shown(file)} was set aside, as a skill's home and folder keep only data from one command to the next. ` +
    `Keep a script in ${scratchTarget(evidence) ?? "the starting folder"}, or add it to the skill in the Workshop (\`workshop_propose\`).`
  );
}

/** A skill's instructions give paths relative to the skill's folder, but commands start elsewhere. */
function shippedFileHint(name: string, evidence: Evidence): string | undefined {
  const { profile, outside } = evidence;
  const below = path.posix.relative(profile.cwd, pathInside(name, evidence));
  if (below === "" || below.startsWith("..") || !evidence.argv.some((word) => word.includes(below))) return undefined;
  // Without a named skill, a bare name such as README.md would match any of them.
  const unnamed = below.includes("/") ? outside.skillFolders : [];
  const folders = (profile.state ? [profile.state.skillFolder] : unnamed).filter(
    (folder) => folder !== profile.cwd && statIfReachable(path.join(folder, below)) !== undefined,
  );
  const [folder] = folders;
  if (folder === undefined) return undefined;
  const example = folders.length > 1 ? "such as " : "";
  return `${shown(below)} is in a skill's folder, and the command starts in ${shown(profile.cwd)}. Use its full path, ${example}${shown(path.join(folder, below))}.`;
}

/** Git looks for its repository in the folders above, which a draft of a subfolder doesn't show. */
export function repositoryHint({ profile, outside, output }: Evidence): string | undefined {
  const drafted = outside.draftFolders.find((folder) => isInside(folder, profile.cwd));
  if (drafted === undefined || !/not a git repository/i.test(output)) return undefined;
  const repository = foldersBetween(path.parse(drafted).root, drafted).findLast(
    (folder) => statIfReachable(path.join(folder, ".git")) !== undefined && !ruleAgainst(outside.rules, folder, "read"),
  );
  return repository && `The repository is in ${shown(repository)}, above the draft's folder. Name it ${NAME_A_FOLDER}.`;
}

function hintForMissing(name: string, evidence: Evidence): string | undefined {
  const { profile, outside } = evidence;
  const inside = pathInside(name, evidence);
  const mount = mountAt(profile.mounts, inside);
  // In the scratch folder, a relative name was probably meant for the workspace.
  const isInScratch = mount !== undefined && mount.target === scratchTarget(evidence) && !/^[/~]/.test(name);
  if (!isInScratch && ((mount && mount.access !== "hidden") || isSystemPath(inside) || KERNEL.test(inside))) return undefined;
  const file = isInScratch ? path.resolve(outside.workspaceDir, name) : inside;
  const refusal = protectedHint(file, evidence);
  if (refusal !== undefined || ruleAgainst(outside.rules, file, "write")?.what === SKILL_ROOT) return refusal;
  // The folders that lead to a mount exist in the sandbox, although they are otherwise empty.
  const isThere = (folder: string): boolean =>
    ["/tmp", outside.homeDir].includes(folder) || profile.mounts.some(({ target }) => isInside(folder, target));
  const found = (isInScratch ? [file] : [file, path.dirname(file)]).find((step) => !isThere(step) && fs.existsSync(step));
  if (found === undefined || (isInScratch && found === outside.workspaceDir)) return undefined;
  if (/^\/(etc|run|boot)(\/|$)/.test(found)) {
    return `The sandbox shows only what programs need of the system, and not ${shown(found)}. \`skillmoat exec --host\` asks to run outside.`;
  }
  const folder = fs.statSync(found).isDirectory() ? found : path.dirname(found);
  return `${shown(found)} is on this machine, but the sandbox doesn't show it. Name ${shown(folder)} ${NAME_A_FOLDER}.`;
}

function emptiedHint(name: string, evidence: Evidence): string | undefined {
  const { profile, outside } = evidence;
  const file = pathInside(name, evidence);
  if (profile.container || !isInside("/tmp", file) || isInside(outside.homeDir, file) || mountAt(profile.mounts, file))
    return undefined;
  return `Each command starts with an empty /tmp. Keep working files in ${scratchTarget(evidence) ?? "the starting folder"}.`;
}

export function lockedFileHint(evidence: Evidence): string | undefined {
  const lines = linesWith(LOCKED, evidence);
  if (lines.length === 0) return undefined;
  if (lines.some((line) => /\.git\/modules\b/.test(line))) return SUBMODULE_HINT;
  if (lines.some((line) => /\.git\b/.test(line))) return GIT_HINT;
  const hints = fileNamesIn(lines).map((name) => hintForLocked(pathInside(name, evidence), evidence));
  const general = `That place is read-only in the sandbox. To change a folder of the person's, name it ${NAME_A_FOLDER}.`;
  return hints.find((hint) => hint !== undefined) ?? (lines.some((line) => !/busy/i.test(line)) ? general : undefined);
}

function hintForLocked(inside: string, evidence: Evidence): string | undefined {
  const { profile, outside } = evidence;
  const mount = mountAt(profile.mounts, inside);
  if (mount === undefined || mount.access === "rw") return undefined;
  const isDraft = outside.draftFolders.some((folder) => isInside(folder, inside));
  const file = isDraft ? inside : mount.source + inside.slice(mount.target.length);
  const rule = ruleAgainst(outside.rules, file, "write");
  const isSkill = isInside(SKILLS_TARGET, inside) || outside.skillFolders.some((folder) => isInside(folder, file));
  if (isSkill || rule?.what === SKILL_ROOT) return SKILL_HINT;
  if (rule?.what === GIT_SETTINGS) return GIT_HINT;
  if (rule?.what === AGENT_SETTINGS) {
    return `${shown(inside)} holds ${AGENT_SETTINGS}, which no sandbox may change. Show the person the change, for them to make.`;
  }
  if (rule !== undefined)
    return `${shown(inside)} is a protected path (${rule.what}). Show the person the change, for them to make.`;
  return mount.role === "tools"
    ? `${shown(mount.target)} holds installed programs, which are read-only in the sandbox.`
    : undefined;
}
