// What connected remote nodes add to the execution target.

import type { Skill } from "../../skills/format/skill.js";
import type { ExecTarget } from "../../skills/loading/exec-target.js";
import { locatedSkill } from "../../skills/loading/load.js";
import { platformId } from "../../skills/loading/status.js";
import type { RemoteNode } from "./connected-nodes.js";

const WEAKEST_RANK = Number.MAX_SAFE_INTEGER;
const MAX_SLUG_LENGTH = 24;

function meetsGates(execTarget: Pick<ExecTarget, "hasPlatform" | "hasProgram">, skill: Skill): boolean {
  const { os, bins, anyBins, always } = skill.gates;
  const has = (name: string): boolean => execTarget.hasProgram(name, skill);
  if (os.length > 0 && !os.some((name) => execTarget.hasPlatform(platformId(name), skill))) return false;
  return always || (bins.every(has) && (anyBins.length === 0 || anyBins.some(has)));
}

function gatesOn(node: RemoteNode): Pick<ExecTarget, "hasPlatform" | "hasProgram"> {
  return { hasPlatform: (platform) => platform === node.platform, hasProgram: (name) => node.programs.has(name) };
}

const addressOf = (node: Pick<RemoteNode, "name">): string => `node://${encodeURIComponent(node.name)}/skills/`;

/** The name that the node knows a skill by, if the skill is that node's own. */
export function nameOnNode(node: Pick<RemoteNode, "name">, { baseDir }: Skill): string | undefined {
  return baseDir.startsWith(addressOf(node)) ? baseDir.slice(addressOf(node).length) : undefined;
}

function skillsOn(node: RemoteNode, taken: Set<string>): Skill[] {
  const slug = node.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, MAX_SLUG_LENGTH);
  return node.skills.flatMap(({ definition, text }) => {
    const name = taken.has(definition.name) ? `${slug}-${definition.name}` : definition.name;
    if (taken.has(name)) return [];
    taken.add(name);
    const baseDir = addressOf(node) + definition.name;
    // A node must not choose the config key, or it could select another skill's settings.
    const own = { ...definition, name, key: name, manifest: undefined, instructionsFile: "SKILL.md" };
    const located = locatedSkill(own, { source: "remote-node", rank: WEAKEST_RANK, bundled: false, path: baseDir, baseDir });
    return { ...located, filePath: `${baseDir}/SKILL.md`, remoteText: text };
  });
}

/** One machine must meet all of a skill's gates. A node's platform can't be combined with this machine's programs. */
export function withNodes(local: ExecTarget, nodes: readonly RemoteNode[]): ExecTarget {
  if (nodes.length === 0) return local;
  function nodeFor(skill: Skill): RemoteNode | undefined {
    if (skill.remoteText !== undefined) return nodes.find((node) => skill.baseDir.startsWith(addressOf(node)));
    // Typed skills run only here.
    if (skill.manifest !== undefined || meetsGates(local, skill)) return undefined;
    return nodes.find((node) => meetsGates(gatesOn(node), skill));
  }
  const gatesFor = (skill: Skill): Pick<ExecTarget, "hasPlatform" | "hasProgram"> => {
    const node = nodeFor(skill);
    return node ? gatesOn(node) : local;
  };
  return {
    ...local,
    hasPlatform: (platform, skill) => gatesFor(skill).hasPlatform(platform, skill),
    hasProgram: (name, skill) => gatesFor(skill).hasProgram(name, skill),
    folderOf: (skill) => (skill.remoteText === undefined ? local.folderOf(skill) : skill.baseDir),
    noteOn(skill) {
      const node = nodeFor(skill);
      return node ? `Run its commands on the node ${node.name} (${node.platform}): pass node to exec.` : local.noteOn?.(skill);
    },
    withOwnSkills(skills) {
      const taken = new Set(skills.map(({ name }) => name));
      return [...skills, ...nodes.flatMap((node) => skillsOn(node, taken))];
    },
  };
}
