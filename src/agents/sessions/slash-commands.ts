import type { Skill } from "../../skills/format/skill.js";

export interface SlashCommand {
  /** Without the slash. */
  name: string;
  skill: string;
  /** The tool that the command calls directly, bypassing the model. */
  tool?: string;
}

const MAX_LENGTH = 32;

/** Names each user-invocable skill as OpenClaw does. A clash gets `_2`, `_3` and so on. */
export function slashCommands(usable: readonly Skill[], reserved: readonly string[] = []): SlashCommand[] {
  const taken = new Set(reserved);
  const nextNumbers = new Map<string, number>();
  return usable
    .filter(({ userInvocable }) => userInvocable)
    .map((skill) => {
      const plain = skill.name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .replace(/^_|_$/g, "");
      const base = plain.slice(0, MAX_LENGTH) || "skill";
      let name = base;
      while (taken.has(name)) {
        const number = nextNumbers.get(base) ?? 2;
        nextNumbers.set(base, number + 1);
        name = `${base.slice(0, MAX_LENGTH - `_${number}`.length)}_${number}`;
      }
      taken.add(name);
      return { name, skill: skill.name, tool: skill.commandTool };
    });
}
