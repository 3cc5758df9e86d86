import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { ConfirmButton, SubmitButton } from "../parts/buttons.js";
import { Section, TextBox } from "../parts/controls.js";
import { FaultNote } from "../parts/notes.js";
import { Literal, When } from "../parts/values.js";
import { t } from "../texts.js";
import type { SkillProps } from "./skill.js";

export function Keys({ skill, reload }: SkillProps): JSX.Element {
  const { name, skillKey } = skill;
  const agent = useAgent();
  const action = useAction();
  const stored = useLoaded(() => call("secrets/list", {}), ["audit"]);
  const [value, setValue] = useState("");
  const own = stored.data?.secrets.filter(({ usedBy }) => usedBy.includes(skillKey)) ?? [];
  function refresh(): void {
    stored.reload();
    reload();
  }
  async function save(): Promise<void> {
    await call("secrets/set", { name, value: value.trim() }, agent);
    setValue("");
    refresh();
  }
  return (
    <Section title={t("Keys")}>
      {own.map(({ id, updatedAt }) => (
        <div key={id} class="item row">
          <span class="grow">
            <Literal text={id} /> <When at={updatedAt} />
          </span>
          <ConfirmButton
            action={action}
            kind="danger"
            label={t("Delete")}
            question={t("Delete this key? It can't be brought back.")}
            work={() => call("secrets/unset", { name: id }, agent).then(refresh)}
          />
        </div>
      ))}
      <form class="row" onSubmit={action.on(save)}>
        <TextBox type="password" label={t("The key")} value={value} onChange={setValue} />
        <SubmitButton action={action} label={t("Save key")} />
      </form>
      <FaultNote fault={action.fault ?? stored.fault} />
    </Section>
  );
}
