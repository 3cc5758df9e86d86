import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import { MachineContext } from "../machine.js";
import { changeRoute, currentRoute } from "../route.js";
import { t } from "../texts.js";

interface Choice<Value> {
  label: string;
  value: Value;
  onChange(value: Value): void;
}

type Options = { options: [value: string, label: string][] };

export function Check({ label, value, onChange }: Choice<boolean>): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={value} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />
      {label}
    </label>
  );
}

export function Select({ label, value, options, onChange }: Choice<string> & Options): JSX.Element {
  // The URL may name a value that is not among the options.
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {all.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** One choice among a few, all in view. */
export function Chips({ label, value, options, onChange }: Choice<string> & Options): JSX.Element {
  return (
    <fieldset class="chips" aria-label={label}>
      {options.map(([each, text]) => (
        <button key={each} type="button" aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function TextBox({
  label,
  value,
  onChange,
  type = "text",
}: Choice<string> & { type?: "text" | "search" | "password" }): JSX.Element {
  return (
    <input
      class="grow"
      type={type as "text"}
      autocomplete="off"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

interface HeadingProps {
  title: string;
  /** `one`: the page acts as an agent. `any`: it can also show all of them. */
  agents?: "one" | "any" | undefined;
  children?: ComponentChildren;
}

export function PageHeading({ title, agents: mode, children }: HeadingProps): JSX.Element {
  const { agents, defaultAgent } = useContext(MachineContext);
  const { agent } = currentRoute();
  const options = agents.map((id): [string, string] => [id, t("Agent {agent}", { agent: id })]);
  return (
    <div class="row">
      <h1 class="grow">{title}</h1>
      {mode && (agents.length > 1 || agent !== undefined) && (
        <Select
          label={t("Agent")}
          value={agent ?? (mode === "one" ? defaultAgent : "")}
          options={mode === "one" ? options : [["", t("All agents")], ...options]}
          onChange={(chosen) => changeRoute({ agent: chosen })}
        />
      )}
      {children}
    </div>
  );
}

export function Section({ title, children }: { title?: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card" tabIndex={-1}>
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}
