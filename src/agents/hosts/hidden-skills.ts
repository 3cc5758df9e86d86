// Switches off, in an agent host's own config, those of its skills that the agent may not use.
import fs from "node:fs";
import path from "node:path";
import { realPathOf } from "../../core/base/paths.js";
import { ownValue } from "../../core/base/records.js";
import { valueAt } from "../../core/config/key-path.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { skillStatuses } from "../../skills/loading/find.js";
import type { SkillStatus } from "../../skills/loading/status.js";
import { agentOf, type Connection, type HiddenSkill } from "./connections.js";
import { type Document, listAt, type Part, put, putItem, putWord } from "./document.js";
import type { AgentHostName } from "./names.js";
import { ownCopyFinder } from "./own-skills.js";

interface Switch {
  /** Whether the config has a setting for the skill, on or off. */
  isSet(document: Document, skill: HiddenSkill): boolean;
  set(document: Document, skill: HiddenSkill, isOff: boolean): void;
}

function keySwitch(stepsOf: (skill: HiddenSkill) => string[], off: unknown): Switch {
  return {
    isSet: (document, skill) => valueAt(document, stepsOf(skill)) !== undefined,
    set(document, skill, isOff): void {
      const current = valueAt(document, stepsOf(skill));
      // Leave any other value alone: the person set it.
      if (current === undefined || current === off) put(document, stepsOf(skill), isOff ? off : undefined);
    },
  };
}

const CODEX_SKILLS = ["skills", "config"];
const codexPath = ({ folder }: HiddenSkill): string => realPathOf(path.join(folder, "SKILL.md"));

const SWITCHES: Partial<Record<AgentHostName, Switch>> = {
  "claude-code": keySwitch(({ folder }) => ["skillOverrides", path.basename(folder)], "off"),
  codex: {
    isSet: (document, skill) => listAt(document, CODEX_SKILLS).some((item) => valueAt(item, ["path"]) === codexPath(skill)),
    set(document, skill, isOff): void {
      const entry = { path: codexPath(skill), enabled: false };
      putItem(document, CODEX_SKILLS, (item) => valueAt(item, ["path"]) === entry.path, isOff ? entry : undefined);
    },
  },
  gemini: {
    isSet: (document, { name }) => listAt(document, ["skills", "disabled"]).includes(name),
    set: (document, { name }, isOff) => putWord(document, ["skills", "disabled"], name, isOff),
  },
  openclaw: keySwitch(({ name }) => ["skills", "entries", name, "enabled"], false),
  opencode: keySwitch(({ name }) => ["permission", "skill", name], "deny"),
};

/**
 * The context of the connection's agent. We read OpenClaw's config too, so the switches that skillmoat set there must be ignored.
 */
function agentContext(context: Context, connection: Connection): Context {
  const { host: agentHost, hidden } = connection;
  const agentId = agentOf(connection)?.toLowerCase() ?? "main";
  const config = structuredClone(context.config);
  if (agentHost === "openclaw") {
    for (const { name } of hidden) {
      const steps = ["skills", "entries", name, "enabled"];
      put(config, steps, valueAt(context.settings.own, steps));
    }
  }
  return contextWith(context, { config, agentId, agent: ownValue(config.agents?.entries, agentId) ?? {} });
}

function mustBeOff({ config, settings }: Context, agentHost: AgentHostName, status: SkillStatus): boolean {
  if (agentHost !== "openclaw") return !status.usable;
  // OpenClaw applies gates and its own allowlists itself, and switching a skill off there affects all of its agents.
  const neededElsewhere = Object.values(config.agents?.entries ?? {}).some(({ skills }) => skills?.includes(status.skill.name));
  const hasOwnAllowlist = JSON.stringify(settings.own.agents ?? {}).includes('"skills":');
  return status.disabled || status.blockedByAllowlist || (status.blockedByAgentFilter && hasOwnAllowlist && !neededElsewhere);
}

/** The skills to switch off now, given the agent host's current settings. Switches that the person set are left alone. */
export async function skillsToHide(context: Context, connection: Connection, settings: Document): Promise<HiddenSkill[]> {
  const { host: agentHost, hidden } = connection;
  const agentHostSwitch = SWITCHES[agentHost];
  if (agentHostSwitch === undefined) return [];
  const ofAgent = agentContext(context, connection);
  const copiesOf = ownCopyFinder(ofAgent, agentHost);
  const seen = new Set<string>();
  const wanted: HiddenSkill[] = [];
  for (const status of await skillStatuses(ofAgent)) {
    for (const copy of copiesOf(status.skill)) {
      // Claude Code has no switch for one skill of a plugin. The guard still refuses it.
      if (agentHost === "claude-code" && copy.plugin !== undefined) continue;
      seen.add(copy.name);
      const isOurs = hidden.some(({ name }) => name === copy.name) || !agentHostSwitch.isSet(settings, copy);
      if (isOurs && mustBeOff(ofAgent, agentHost, status)) wanted.push(copy);
    }
  }
  // Another project's skills can't be judged from here.
  const elsewhere = hidden.filter(({ name, folder }) => !seen.has(name) && fs.existsSync(folder));
  return [...wanted, ...elsewhere].sort((a, b) => (a.folder < b.folder ? -1 : 1));
}

/** The edits that replace the `earlier` hidden skills with the connection's. */
export function hiddenSkillsParts({ host: agentHost, files, hidden }: Connection, earlier: readonly HiddenSkill[]): Part[] {
  const agentHostSwitch = SWITCHES[agentHost];
  if (agentHostSwitch === undefined) return [];
  const set: Part["set"] = (document, isWanted) => {
    const wanted = isWanted ? hidden : [];
    for (const skill of earlier)
      if (!wanted.some(({ folder }) => folder === skill.folder)) agentHostSwitch.set(document, skill, false);
    for (const skill of wanted) agentHostSwitch.set(document, skill, true);
  };
  return [{ name: "hidden-skills", file: files.settings, set }];
}
