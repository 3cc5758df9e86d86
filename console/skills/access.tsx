// What a skill is given: keys, hosts, folders and packages.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, inputFault } from "../api.js";
import { useAction } from "../hooks.js";
import { useAgent } from "../machine.js";
import { type Permission, PermissionList, usePermissions } from "../pages/permissions.js";
import { ConfirmButton, SubmitButton } from "../parts/buttons.js";
import { Section, TextBox } from "../parts/controls.js";
import { Await, FaultNote } from "../parts/notes.js";
import { pathProblem } from "../runs/form.js";
import { listOf, t } from "../texts.js";
import { Environment } from "./environment.js";
import { Keys } from "./keys.js";
import type { SkillProps, SkillState } from "./skill-state.js";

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

/**
 * What a plain grant would give this skill: its declared hosts, else the whole network if it asks for that, else only its keys.
 * Without declared hosts, nothing is offered once it has a host or a grant.
 */
function grantOf(
  { hosts, asksForNetwork, variables }: SkillState,
  own: Permission[],
): { label: string; question: string } | undefined {
  if (hosts.length > 0) {
    const question = t("Let it reach {hosts}, with its keys?", { hosts: listOf(hosts) });
    return { label: t("Allow the hosts that it declares"), question };
  }
  if (own.some(({ kind }) => kind === "host" || kind === "grant")) return undefined;
  if (asksForNetwork) {
    const question = t("Let it reach every host, with its keys? It could then send them, and your files, anywhere.");
    return { label: t("Allow the whole network"), question };
  }
  return variables.length > 0 ? { label: t("Grant its keys"), question: t("Give it its keys inside the sandbox?") } : undefined;
}

export function Access({ skill, reload: reloadSkill }: SkillProps): JSX.Element {
  const { name, skillKey, kind, folders } = skill;
  const agent = useAgent();
  const action = useAction();
  const permissions = usePermissions();
  function reload(): void {
    reloadSkill();
    permissions.reload();
  }
  async function addFolder(folder: string): Promise<void> {
    const complaint = pathProblem(folder);
    if (complaint) throw inputFault(complaint);
    const key = `skills.entries[${JSON.stringify(skillKey)}].paths`;
    await call("config/set", { key, value: [...new Set([...folders, folder])] });
    reload();
  }
  const own = permissions.data?.permissions.filter(({ skill: owner }) => owner === name || owner === skillKey) ?? [];
  const grant = grantOf(skill, own);
  return (
    <>
      <Section title={t("What it may do without asking")}>
        <Await loaded={permissions}>
          {() => <PermissionList permissions={own} reload={reload} empty={t("Nothing has been granted to it.")} />}
        </Await>
      </Section>
      <Keys skill={skill} reload={reload} />
      <Section title={t("Hosts")}>
        <p class="faint">
          {t("Its commands reach a host once you allow it, here or when they ask. Allowing one here also grants it its keys.")}
        </p>
        <AddForm
          label={t("A host, such as api.example.com")}
          button={t("Allow host")}
          add={(host) => call("skills/grant", { name, allowHost: [host] }, agent).then(reload)}
        />
        {grant && (
          <div class="row">
            <ConfirmButton action={action} {...grant} work={() => call("skills/grant", { name }, agent).then(reload)} />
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
