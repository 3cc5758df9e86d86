// What a skill is given: keys, hosts, folders and packages.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { useAction } from "../hooks.js";
import { useAgent } from "../machine.js";
import { type Permission, PermissionList, usePermissions } from "../pages/permissions.js";
import { ConfirmButton, SubmitButton } from "../parts/buttons.js";
import { Section, TextBox } from "../parts/controls.js";
import { Await, FaultNote } from "../parts/notes.js";
import { pathComplaint } from "../runs/form.js";
import { t } from "../texts.js";
import { Environment } from "./environment.js";
import { Keys } from "./keys.js";
import type { SkillProps } from "./skill.js";

function AddForm({ label, button, add }: { label: string; button: string; add(text: string): Promise<unknown> }): JSX.Element {
  const action = useAction();
  const [text, setText] = useState("");
  async function submit(): Promise<void> {
    if (text.trim() === "") return;
    await add(text.trim());
    setText("");
  }
  return (
    <>
      <form class="row" onSubmit={action.on(submit)}>
        <TextBox label={label} value={text} onChange={setText} />
        <SubmitButton action={action} label={button} />
      </form>
      <FaultNote fault={action.fault} />
    </>
  );
}

export function Access({ skill, reload: reloadSkill }: SkillProps): JSX.Element {
  const { name, skillKey, kind, folders, asksForNetwork, variables } = skill;
  const agent = useAgent();
  const action = useAction();
  const permissions = usePermissions();
  function reload(): void {
    reloadSkill();
    permissions.reload();
  }
  async function addFolder(folder: string): Promise<void> {
    const complaint = pathComplaint(folder);
    if (complaint) throw { code: "invalid_input", message: complaint };
    const key = `skills.entries[${JSON.stringify(skillKey)}].paths`;
    await call("config/set", { key, value: [...new Set([...folders, folder])] });
    reload();
  }
  const isOwn = ({ skill: owner }: Permission): boolean => owner === name || owner === skillKey;
  return (
    <>
      <Section title={t("What it may do without asking")}>
        <Await loaded={permissions}>
          {(data) => (
            <PermissionList
              permissions={data.permissions.filter(isOwn)}
              reload={reload}
              empty={t("Nothing has been granted to it.")}
            />
          )}
        </Await>
      </Section>
      <Keys skill={skill} reload={reload} />
      <Section title={t("Hosts")}>
        <p class="faint">{t("Its commands can reach a host only once you allow it, here or when they ask.")}</p>
        {(asksForNetwork || variables.length > 0) && (
          <div class="row">
            <ConfirmButton
              action={action}
              label={t("Grant what it declares")}
              question={
                asksForNetwork
                  ? t("Give it the network that it declares, and its keys, inside the sandbox?")
                  : t("Give it its keys inside the sandbox?")
              }
              work={() => call("skills/grant", { name }, agent).then(reload)}
            />
          </div>
        )}
        <FaultNote fault={action.fault} />
      </Section>
      {kind === "typed" && (
        <Section title={t("Folders")}>
          <p class="faint">{t("An agent may show it these without asking. Changes still need your yes.")}</p>
          <AddForm label={t("A folder, such as ~/Downloads")} button={t("Allow folder")} add={addFolder} />
        </Section>
      )}
      <Environment skill={skill} reload={reload} />
    </>
  );
}
