import { parseJson5 } from "../../core/base/json5.js";
import { readScalar } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import type { SkillFiles } from "./parse-skill.js";

const FORMAT = 1;

/** What an installer recorded in a skill's origin file. */
export function readOrigin(text: string | undefined): Pick<SkillFiles, "originSlug" | "installedName"> {
  const reading = parseJson5(text ?? "{}");
  const record = "value" in reading && isRecord(reading.value) ? reading.value : {};
  const name = readScalar(record.installedName);
  return { originSlug: readScalar(record.slug), installedName: name?.match(/^[\p{L}\p{N}@/_.-]{1,140}$/u)?.[0] };
}

/** The origin file for a skill installed under another name. Recording the name here leaves its published files unchanged. */
export function renamingOrigin(name: string): string {
  return `${JSON.stringify({ version: FORMAT, slug: name, installedName: name }, null, 2)}\n`;
}
