import { invalid, refusal, type SkillmoatError } from "../../core/base/errors.js";
import { msg, quantity } from "../../core/base/message.js";
import { suggestion } from "../../core/base/suggest.js";
import type { Context } from "../../core/context/context.js";
import { isAtOrBelow } from "./file-tree.js";
import type { Offer, OfferedSkill } from "./offer.js";

export interface Choice {
  /** The source as it was typed. */
  source: string;
  /** The file or folder within the source that the address points to. `""` means the whole source. */
  scope: string;
  /** The values of `--skill`. Each is a skill's name, a folder, a plugin's name or `plugin:skill`. */
  names: string[] | undefined;
  as: string | undefined;
  takesAll: boolean;
}

const depthOf = ({ subfolder }: OfferedSkill): number => (subfolder === "" ? 0 : subfolder.split("/").length);

function nearestTopFirst(skills: OfferedSkill[]): OfferedSkill[] {
  return skills.toSorted((a, b) => depthOf(a) - depthOf(b) || (a.subfolder < b.subfolder ? -1 : 1));
}

/** The skills at or below a folder, without those that are nested in another skill. */
export function topmostSkills(skills: OfferedSkill[], folder = ""): OfferedSkill[] {
  const below = skills.filter(({ subfolder }) => isAtOrBelow(folder, subfolder));
  const folders = new Set(below.map(({ subfolder }) => subfolder));
  const isNested = ({ subfolder }: OfferedSkill): boolean =>
    subfolder !== "" && subfolder.split("/").some((_part, depth, parts) => folders.has(parts.slice(0, depth).join("/")));
  return nearestTopFirst(below.filter((skill) => !isNested(skill)));
}

/** Keeps the first skill with each key, since repositories often hold a copy of a skill for each agent host. */
function onePerKey(context: Context, skills: OfferedSkill[]): OfferedSkill[] {
  const kept = new Map<string, OfferedSkill>();
  for (const skill of new Set(skills)) {
    if (kept.has(skill.key)) context.interaction.notice(`warning: ${skill.subfolder} is a second ${skill.key}, and is left out.`);
    else kept.set(skill.key, skill);
  }
  return [...kept.values()];
}

function submoduleNote({ submodules }: Offer): string {
  return submodules.length === 0
    ? ""
    : ` Its submodules are not fetched (${submodules.slice(0, 10).join(", ")}); install from their own addresses.`;
}

/** The skills at or below `scope`. If there are none and `scope` is a path inside a skill, returns that skill. */
function skillsInScope(offer: Offer, { source, scope }: Choice): OfferedSkill[] {
  const below = offer.skills.filter(({ subfolder }) => isAtOrBelow(scope, subfolder));
  if (below.length > 0) return nearestTopFirst(below);
  const around = nearestTopFirst(offer.skills).findLast(({ subfolder }) => isAtOrBelow(subfolder, scope));
  if (around !== undefined && offer.has(scope)) return [around];
  const message = msg`${scope === "" ? offer.label : source} holds no SKILL.md or manifest.yml.`;
  throw invalid("no_skill_found", message, msg`Name a skill, or a place that holds some.${submoduleNote(offer)}`);
}

function membersOf(offer: Offer, skills: OfferedSkill[], name: string): OfferedSkill[] {
  // Claude Code writes a plugin as `plugin@marketplace`.
  const folders = offer.plugins
    .filter((plugin) => plugin.name === name.replace(/@[\w.-]+$/, ""))
    .flatMap((plugin) => plugin.folders);
  return [...new Set(folders.flatMap((folder) => topmostSkills(skills, folder)))];
}

function skillsNamed(offer: Offer, skills: OfferedSkill[], name: string): OfferedSkill[] {
  const oneOf = (among: OfferedSkill[], wanted: string): OfferedSkill | undefined =>
    among.find(({ key }) => key === wanted) ??
    among.find(({ subfolder, folderName }) => wanted === folderName || wanted.replace(/^\.\/|\/$/g, "") === subfolder);
  const [, plugin, member = ""] = /^([^:]+):(.+)$/.exec(name) ?? [];
  const skill =
    plugin === undefined
      ? oneOf(skills, name)
      : oneOf(offer.plugins.length > 0 ? membersOf(offer, skills, plugin) : skills, member);
  return skill === undefined ? membersOf(offer, skills, name) : [skill];
}

function groupsOf(offer: Offer, skills: OfferedSkill[]): string[] {
  return [...new Set(offer.plugins.map(({ name }) => name))].filter((name) => membersOf(offer, skills, name).length > 0);
}

function notOffered(offer: Offer, skills: OfferedSkill[], { source }: Choice, name: string): SkillmoatError {
  const message = msg`${source} holds no skill named ${name}.`;
  const elsewhere = offer.plugins.find((plugin) => plugin.name === name)?.elsewhere;
  if (elsewhere)
    return invalid("skill_not_found", message, msg`That plugin lies in another repository. Install git:${elsewhere}.`);
  const names = [...new Set([...skills.map(({ key }) => key), ...groupsOf(offer, skills)])];
  return invalid(
    "skill_not_found",
    message,
    msg`${suggestion(name, names)}It holds: ${names.join(", ")}.${submoduleNote(offer)}`,
  );
}

/** Selects the offered skills to install. If the choice is ambiguous, it asks the user, or throws if there is no terminal. */
export async function chooseSkills(context: Context, offer: Offer, choice: Choice): Promise<OfferedSkill[]> {
  const skills = skillsInScope(offer, choice);
  const pick = (name: string): OfferedSkill[] => {
    const named = skillsNamed(offer, skills, name);
    if (named.length === 0) throw notOffered(offer, skills, choice, name);
    return named;
  };
  if (choice.names !== undefined) return onePerKey(context, choice.names.flatMap(pick));
  const all = onePerKey(context, topmostSkills(skills));
  const namesake = all.find(({ key }) => key === choice.as);
  if (namesake !== undefined) return [namesake];
  if (all.length === 1 || choice.takesAll) return all;
  const keys = all.map(({ key }) => key);
  const groups = groupsOf(offer, skills).filter((name) => !keys.includes(name));
  const options = [
    ...all.map(({ key, description }) => ({ value: key, hint: description })),
    ...groups.map((name) => ({
      value: name,
      label: `${name}/*`,
      hint: msg`a group of ${quantity(membersOf(offer, skills, name).length, "skill")}`,
    })),
  ];
  if (context.interaction.pick !== undefined) {
    const picked = await context.interaction.pick({ text: msg`Which skills should be installed?`, options });
    if (picked !== undefined) return onePerKey(context, picked.flatMap(pick));
    throw refusal("declined", "Nothing was installed.", "Run the command again to be asked anew.");
  }
  const byGroup = groups.length === 0 ? "" : msg` --skill also takes a group: ${groups.join(", ")}.`;
  throw invalid(
    "several_skills",
    msg`${choice.source} holds several skills: ${keys.join(", ")}.`,
    msg`Pick with --skill NAME, or take them all with --all.${byGroup}`,
  );
}
