// A form generated from a typed skill's manifest. It stays open, with each error beside its field, until there is a preview to
// show.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { coerceText, type Field, fieldProblem, isPathField } from "../../src/skills/format/fields.js";
import { type Answer, call, faultOf } from "../api.js";
import { useAction } from "../hooks.js";
import { useAgent } from "../machine.js";
import { SubmitButton } from "../parts/buttons.js";
import { FaultNote, Note } from "../parts/notes.js";
import { linkTo } from "../route.js";
import { messageText, t, translated, translatedMessage } from "../texts.js";
import { errorsOf, type RunError } from "./outcome.js";

type Skill = Answer<"skills/info">;
type Texts = Record<string, string>;

/** Errors by the name of their field. A general error has the key "". */
type Errors = Map<string, string>;

/** What was typed, by skill, for a person who comes back from the preview. It may be secret, so it is not kept in the URL. */
const typedBefore = new Map<string, Texts>();

export function pathProblem(path: string): string | undefined {
  if (/^(\/|~$|~[\\/]|[a-z]:[\\/])/i.test(path)) return undefined;
  return t("Start the path with ~/ or /, such as {example}.", { example: `~/${path.replace(/^\.\//, "")}` });
}

function inputOf(name: string, field: Field, text: string): unknown {
  return coerceText(field, isPathField(name, field) ? text.trim() : text);
}

function problemOf(name: string, field: Field, value: unknown): string | undefined {
  const complaint = fieldProblem(field, value);
  if (complaint) return t("It {complaint}.", { complaint: translated(complaint) });
  return isPathField(name, field) ? [value].flat().map(String).map(pathProblem).find(Boolean) : undefined;
}

/** An error belongs to the field that it names, or to the path field whose path it is about. */
function fieldOf(
  { file, message }: Pick<RunError, "file" | "message">,
  inputs: Record<string, unknown>,
  names: string[],
): string {
  const isAbout = (name: string): boolean => {
    const tail = String(inputs[name]).replace(/^~|\/+$/g, "");
    return tail.startsWith("/") && (file?.endsWith(tail) ?? message.includes(`${tail} `));
  };
  return names.find(isAbout) ?? names.find((name) => message.split(/[^\p{L}\p{N}_-]+/u).includes(name) && name.length > 2) ?? "";
}

interface ControlProps {
  name: string;
  field: Field;
  value: string;
  error: string | undefined;
  onChange(value: string): void;
}

function Control({ name, field, value, error, onChange }: ControlProps): JSX.Element {
  const { type, default: fallback = "" } = field;
  const placeholder = typeof fallback === "string" ? fallback : JSON.stringify(fallback);
  const choices = type === "boolean" ? [true, false] : field.enum;
  const common = {
    id: `input-${name}`,
    value,
    "aria-invalid": error !== undefined,
    "aria-describedby": error && `error-${name}`,
    onInput: ({ currentTarget }: Event): void => onChange((currentTarget as HTMLInputElement).value),
  };
  if (type === "array" || type === "object") return <textarea {...common} placeholder={placeholder || "JSON"} />;
  if (choices === undefined) return <input {...common} type="text" placeholder={placeholder || (type === "path" ? "~/…" : "")} />;
  return (
    <select {...common}>
      <option value="">{placeholder && t("default: {value}", { value: placeholder })}</option>
      {choices.map(String).map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}

/** A field left empty takes its default from the config or the manifest. */
export function RunForm({ skill }: { skill: Skill }): JSX.Element {
  const agent = useAgent();
  const action = useAction();
  const [texts, setTexts] = useState(typedBefore.get(skill.name) ?? {});
  const [errors, setErrors] = useState<Errors>(new Map());
  const fields = (Object.entries(skill.inputs) as [string, Field][]).filter(([name]) => name !== "preview_only");
  const names = fields.map(([name]) => name);
  const textOf = (name: string): string => (Object.hasOwn(texts, name) && texts[name]) || "";

  async function problemsOfPreview(inputs: Record<string, unknown>): Promise<[string, string][]> {
    const result = await call("run", { name: skill.name, inputs }, agent);
    const isPlan = skill.effects === "plan";
    const isRefused = result.status === "error" && (isPlan || result.run?.status === "refused");
    if (isRefused) return errorsOf(result).map((error) => [fieldOf(error, inputs, names), error.message]);
    if (isPlan && result.processed === 0) {
      const [folder = ""] = fields.find(([name, field]) => name in inputs && isPathField(name, field)) ?? [];
      return [[folder, t("There is nothing to do there.")]];
    }
    location.hash = linkTo("runs", result.run?.id);
    return [];
  }

  async function preview(): Promise<void> {
    typedBefore.set(skill.name, texts);
    const given = fields.filter(([name]) => textOf(name).trim() !== "");
    const inputs = Object.fromEntries(given.map(([name, field]) => [name, inputOf(name, field, textOf(name))]));
    const complaints = given.flatMap(([name, field]): [string, string][] => {
      const complaint = problemOf(name, field, inputs[name]);
      return complaint ? [[name, complaint]] : [];
    });
    setErrors(new Map(complaints));
    if (complaints.length > 0) return;
    try {
      setErrors(new Map((await problemsOfPreview(inputs)).toReversed()));
    } catch (fault) {
      const { message, texts: parts } = faultOf(fault);
      const name = fieldOf({ message }, inputs, names);
      if (name === "") throw fault;
      setErrors(new Map([[name, translatedMessage(message, parts?.message)]]));
    }
  }

  return (
    <form class="stack" onSubmit={action.on(preview)}>
      {fields.map(([name, field]) => (
        <div class="field" key={name}>
          <label for={`input-${name}`}>
            <code>{name}</code>
            {field.required && " *"} <span class="faint">{messageText(field.description ?? "")}</span>
          </label>
          <Control
            name={name}
            field={field}
            value={textOf(name)}
            error={errors.get(name)}
            onChange={(text) => setTexts({ ...texts, [name]: text })}
          />
          {errors.has(name) && (
            <p id={`error-${name}`} class="bad" role="alert">
              {errors.get(name)}
            </p>
          )}
        </div>
      ))}
      {errors.has("") && <Note tone="bad">{errors.get("")}</Note>}
      <FaultNote fault={action.fault} />
      <div>
        <SubmitButton action={action} label={t("Preview")} />
      </div>
    </form>
  );
}
