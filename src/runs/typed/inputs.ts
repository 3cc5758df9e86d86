import path from "node:path";
import { invalid, type SkillmoatError } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { asMessage, msg, type Text } from "../../core/base/message.js";
import { realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import { ownValue } from "../../core/base/records.js";
import { suggestion } from "../../core/base/suggest.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { coerceText, type Field, fieldProblem, isPathField, MAX_INPUT_BYTES } from "../../skills/format/fields.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { skillEntry } from "../../skills/loading/status.js";

export interface RunInputs {
  /** Checked and defaulted, with absolute paths, and without `preview_only`. */
  values: Record<string, unknown>;
  /** The caller passed `preview_only: false`. A default value never counts: only an explicit request applies. */
  asksToApply: boolean;
  /** The real paths of the path inputs. */
  roots: string[];
  /** Those of `roots` that the operator's config supplied. */
  configuredRoots: string[];
}

function badInput(skill: TypedSkill, message: Text, advice: Text = ""): SkillmoatError {
  return invalid("invalid_input", message, msg`${advice}\`skillmoat run ${shellQuote(skill.name)} --help\` lists the inputs.`);
}

export function resolveInputs(context: Context, skill: TypedSkill, given: Record<string, unknown>): RunInputs {
  const { preview_only: previewOnly, ...asked } = given;
  const { preview_only: _declared, ...fields } = skill.manifest.inputs;
  if (typeof (previewOnly ?? true) !== "boolean") throw badInput(skill, "preview_only must be true or false.");
  const stray = Object.keys(asked).find((name) => !Object.hasOwn(fields, name));
  if (stray !== undefined)
    throw badInput(skill, msg`${skill.name} has no input "${stray}".`, suggestion(stray, Object.keys(fields)));

  const inputs: RunInputs = { values: {}, asksToApply: previewOnly === false, roots: [], configuredRoots: [] };
  for (const [name, field] of Object.entries(fields)) {
    const requested = ownValue(asked, name) ?? undefined;
    const configured = requested === undefined ? (ownValue(skillEntry(context, skill).config, name) ?? undefined) : undefined;
    const value = requested ?? (typeof configured === "string" ? coerceText(field, configured) : configured) ?? field.default;
    const isPath = isPathField(name, field);
    if (value === undefined || (isPath && value === "")) {
      if (field.required) throw badInput(skill, msg`${skill.name} needs the input ${name}.`);
      continue;
    }
    const complaint = fieldProblem(asPathField(field, isPath), value);
    const origin = configured === undefined ? "" : msg` It comes from skills.entries.${skill.key}.config.`;
    if (complaint) throw badInput(skill, msg`The input ${name} ${asMessage(complaint)}.${origin}`);
    inputs.values[name] = value;
    if (!isPath) continue;
    const isOwnFile = (text: string): boolean =>
      value === field.default && statOf(path.resolve(skill.baseDir, text))?.isFile() === true;
    const resolve = (text: string): string => {
      if (configured !== undefined) return resolveUserPath(text, context.machine.homeDir, context.locations.stateDir);
      if (isOwnFile(text)) return resolveUserPath(text, context.machine.homeDir, skill.baseDir);
      return callerPath(context, text);
    };
    const paths = [value as string | string[]].flat().map(resolve);
    inputs.values[name] = Array.isArray(value) ? paths : paths[0];
    for (const real of paths.map(realPathOf)) {
      inputs.roots.push(real);
      if (configured !== undefined) inputs.configuredRoots.push(real);
    }
  }
  if (JSON.stringify(inputs.values).length > MAX_INPUT_BYTES) {
    throw invalid(
      "input_too_large",
      msg`The inputs have more than ${MAX_INPUT_BYTES} bytes.`,
      "Pass large data as a file, by a path input.",
    );
  }
  return inputs;
}

function asPathField(field: Field, isPath: boolean): Field {
  return isPath && field.type === "string" ? { ...field, type: "path" } : field;
}

/** The path inputs as the skill is given them, before links are resolved. */
export function namedPaths(skill: TypedSkill, values: Record<string, unknown>): string[] {
  const pathFields = Object.entries(skill.manifest.inputs).filter(([name, field]) => isPathField(name, field));
  return pathFields.flatMap(([name]) => (ownValue(values, name) ?? []) as string | string[]);
}
