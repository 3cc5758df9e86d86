// The programs and skills that a node reports, and the gateway's checks on them.
import fs from "node:fs";
import path from "node:path";
import { errnoOf } from "../../core/base/errors.js";
import { isExecutableFile } from "../../core/base/find-program.js";
import { readText } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { commandEnv } from "../../guard/rules/command-setup.js";
import { unsandboxedEnv } from "../../guard/secrets/known-values.js";
import { parseSkill } from "../../skills/format/parse-skill.js";
import { NO_GATES } from "../../skills/format/skill.js";
import { skillStatuses } from "../../skills/loading/find.js";
import { scanBundle } from "../../skills/scan/scan.js";
import type { StoredReport } from "../sessions/connected-nodes.js";
import { MAX_PROGRAMS, MAX_SKILL_BYTES, MAX_SKILLS_BYTES, type Report } from "./messages.js";

/**
 * A folder's listing is cached only once the folder has been unchanged this long. A new file is often made executable just after
 * it is created, and that doesn't change the folder's timestamp.
 */
const SETTLED_MS = 60_000;
const REREAD_MS = 5 * 60_000;

function programsIn(context: Context, folder: string): string[] {
  const known = context.shared("programs-by-folder", () => new Map<string, { stamp: string; until: number; names: string[] }>());
  try {
    const { ino, ctimeMs } = fs.statSync(folder);
    const earlier = known.get(folder);
    const stamp = `${ino}:${ctimeMs}`;
    const now = Date.now();
    if (earlier?.stamp === stamp && now < earlier.until) return earlier.names;
    const names = fs.readdirSync(folder).filter((name) => isExecutableFile(path.join(folder, name)));
    known.set(folder, { stamp, names, until: now - ctimeMs > SETTLED_MS ? now + REREAD_MS : now });
    return names;
  } catch (error) {
    // Skip a PATH entry that can't be read, as a shell does.
    if (errnoOf(error) !== undefined) return [];
    throw error;
  }
}

function programsOnPath(context: Context): string[] {
  const env = commandEnv(context, context.workspaceDir, unsandboxedEnv(context));
  const files = (env.PATH ?? env.Path ?? "")
    .split(path.delimiter)
    .filter(path.isAbsolute)
    .flatMap((folder) => programsIn(context, folder));
  const endings = (env.PATHEXT ?? ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";");
  const typedAs = (file: string): string[] =>
    endings.includes(path.extname(file).toLowerCase()) ? [file, path.parse(file).name] : [];
  return [...new Set(context.machine.platform === "win32" ? files.flatMap(typedAs) : files)].sort().slice(0, MAX_PROGRAMS);
}

/** The instruction skills that the node's agent may use, except the bundled ones, which the gateway has too. */
async function ownSkills(context: Context): Promise<Report["skills"]> {
  const offered: Report["skills"] = [];
  let room = MAX_SKILLS_BYTES;
  for (const { skill, usable } of await skillStatuses(context)) {
    if (!usable || skill.bundled) continue;
    const size = fs.statSync(skill.filePath).size + skill.name.length;
    if (skill.manifest !== undefined)
      context.interaction.notice(`${skill.name} is not offered: a typed skill runs only on its own machine.`);
    else if (size > Math.min(room, MAX_SKILL_BYTES)) {
      context.interaction.notice(
        `${skill.name} is not offered: the limit is ${MAX_SKILL_BYTES} bytes for one and ${MAX_SKILLS_BYTES} for all.`,
      );
    } else {
      offered.push({ name: skill.name, text: readText(skill.filePath, MAX_SKILL_BYTES) });
      room -= size;
    }
  }
  return offered;
}

export async function buildReport(context: Context): Promise<Report> {
  return {
    type: "report",
    platform: context.machine.platform,
    programs: programsOnPath(context),
    skills: await ownSkills(context),
  };
}

/**
 * A node's skills go into prompts on this side, so each is parsed and scanned here. `leftOut` is called for those that don't
 * parse or whose scan is critical.
 */
export function acceptReport({ platform, programs, skills }: Report, leftOut: (name: string, why: string) => void): StoredReport {
  const accepted = skills.flatMap(({ name, text }) => {
    const bytes = Buffer.from(text);
    const { definition, diagnostics } = parseSkill({ folderName: name, instructions: { name: "SKILL.md", bytes } });
    if (definition === undefined) leftOut(name, diagnostics.map(({ message }) => message).join(" "));
    else if (scanBundle({ files: [{ path: "SKILL.md", bytes, executable: false }] }).verdict === "critical")
      leftOut(name, "Its scan is critical.");
    // The node has already checked the skill's gates. Nothing in the skill may select a key, an installer or a tool on this side.
    else
      return [
        {
          text,
          definition: { ...definition, gates: NO_GATES, primaryEnv: undefined, install: undefined, commandTool: undefined },
        },
      ];
    return [];
  });
  return { platform, programs, skills: accepted };
}
