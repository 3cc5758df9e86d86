import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { useAction } from "../hooks.js";
import { FaultNote } from "../parts.js";
import { linkTo } from "../route.js";
import { t } from "../texts.js";

type Skill = Answer<"skills/info">;
type Field = Skill["inputs"][string];

function Control({ name, field }: { name: string; field: Field }): JSX.Element {
  const { type, min, max } = field;
  const fallback =
    field.default === undefined ? "" : typeof field.default === "string" ? field.default : JSON.stringify(field.default);
  const choices = type === "boolean" ? [true, false] : type === "array" ? undefined : field.enum;
  const common = { name, id: `input-${name}`, placeholder: fallback };
  if (choices) {
    return (
      <select {...common}>
        <option value="">{fallback && t("default: %", fallback)}</option>
        {choices.map((choice) => (
          <option key={choice}>{String(choice)}</option>
        ))}
      </select>
    );
  }
  if (type === "array" || type === "object") return <textarea {...common} placeholder={fallback || "JSON"} />;
  if (type === "integer" || type === "number")
    return <input {...common} type="number" min={min} max={max} step={type === "integer" ? 1 : "any"} />;
  return <input {...common} type="text" placeholder={fallback || (type === "path" ? "~/…" : "")} />;
}

/** Text that is not the JSON that its field needs goes as it is, and the gateway says what is wrong with it. */
function inputValue({ type }: Field, text: string): unknown {
  try {
    return type === "string" || type === "path" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

/** A form made from a typed skill's manifest. A field left empty takes its default from the config or the manifest. */
export function RunForm({ skill, agent }: { skill: Skill; agent: string }): JSX.Element {
  const form = useRef<HTMLFormElement>(null);
  const action = useAction();
  const fields = Object.entries(skill.inputs).filter(([name]) => name !== "preview_only");
  async function preview(): Promise<void> {
    const typed = new FormData(form.current ?? undefined);
    const inputs = Object.fromEntries(
      fields.flatMap(([name, field]) => (typed.get(name) ? [[name, inputValue(field, String(typed.get(name)))]] : [])),
    );
    const { run } = await call("run", { name: skill.name, inputs }, agent);
    location.hash = linkTo("runs", run?.id);
  }
  return (
    <form class="card" ref={form} onSubmit={action.on(preview)}>
      <h2>{t("Run %", skill.name)}</h2>
      {fields.map(([name, field]) => (
        <div class="field" key={name}>
          <label for={`input-${name}`}>
            <code>{name}</code>
            {field.required && " *"} <span class="faint">{field.description}</span>
          </label>
          <Control name={name} field={field} />
        </div>
      ))}
      <FaultNote fault={action.fault} />
      <div>
        <button type="submit" class="primary" disabled={action.isBusy}>
          {t("Preview")}
        </button>
      </div>
    </form>
  );
}
