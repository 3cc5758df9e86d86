import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call, inputFault } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { ConfirmButton, SubmitButton } from "../parts/buttons.js";
import { Check, Section, TextBox } from "../parts/controls.js";
import { FaultNote } from "../parts/notes.js";
import { Literal } from "../parts/values.js";
import { listOf, t } from "../texts.js";
import type { SkillProps, SkillState } from "./skill-state.js";

type Key = Answer<"secrets/list">["keys"][number];

/** A key for the skill's main variable that has no hosts is stored as OpenClaw's `apiKey`, so `keys` doesn't list it. */
function keysOf({ skillKey, primaryEnv }: SkillState, { keys, secrets }: Answer<"secrets/list">): Key[] {
  const own = keys.filter(({ skill }) => skill === skillKey);
  const hasPlainOne = secrets.filter(({ usedBy }) => usedBy.includes(skillKey)).length > own.length;
  if (!hasPlainOne || primaryEnv === undefined) return own;
  return [{ skill: skillKey, variable: primaryEnv, hosts: [], placeholder: false }, ...own];
}

function reachOf({ hosts, placeholder }: Key): string {
  if (placeholder) return t("The sandbox sees a placeholder. The key goes only to {hosts}.", { hosts: listOf(hosts) });
  return t("Once granted, the skill sees the key itself, and can send it to any host that it may reach.");
}

function KeyForm({ skill, reload }: SkillProps): JSX.Element {
  const agent = useAgent();
  const action = useAction();
  const [variable, setVariable] = useState(skill.primaryEnv ?? skill.variables[0] ?? "");
  const [value, setValue] = useState("");
  const [hosts, setHosts] = useState("");
  const [reveal, setReveal] = useState(false);
  const allowHost = hosts.match(/[^\s,，、]+/g) ?? undefined;
  async function save(): Promise<void> {
    const env = variable.trim();
    if (!/^[a-z_]\w*$/i.test(env)) throw inputFault(t("Give the variable's name, such as GITHUB_TOKEN."));
    if (value.trim() === "") throw inputFault(t("Paste the key."));
    await call("secrets/set", { name: skill.name, env, value: value.trim(), allowHost, reveal: allowHost && reveal }, agent);
    setValue("");
    reload();
  }
  return (
    <form class="stack" onSubmit={action.on(save)}>
      <div class="row">
        <TextBox label={t("Variable")} value={variable} onChange={setVariable} />
        <TextBox type="password" label={t("The key")} value={value} onChange={setValue} />
        <TextBox label={t("The hosts that it is for")} value={hosts} onChange={setHosts} />
        <SubmitButton action={action} label={t("Save key")} />
      </div>
      <p class="faint">{t("With hosts, the skill may reach them, and the key is put in only on the way there.")}</p>
      {allowHost && <Check label={t("Hand it the key itself, as it signs its requests")} value={reveal} onChange={setReveal} />}
      <FaultNote fault={action.fault} />
    </form>
  );
}

export function Keys({ skill, reload }: SkillProps): JSX.Element {
  const agent = useAgent();
  const action = useAction();
  const stored = useLoaded(() => call("secrets/list", {}), ["audit"]);
  function refresh(): void {
    stored.reload();
    reload();
  }
  return (
    <Section title={t("Keys")}>
      {(stored.data ? keysOf(skill, stored.data) : []).map((key) => (
        <div key={key.variable} class="item row">
          <p class="grow wide">
            <Literal text={key.variable} /> <span class="faint">{reachOf(key)}</span>
          </p>
          <ConfirmButton
            action={action}
            kind="danger"
            label={t("Delete")}
            question={t("Delete this key? It can't be brought back.")}
            work={() => call("secrets/unset", { name: skill.name, env: key.variable }, agent).then(refresh)}
          />
        </div>
      ))}
      <FaultNote fault={action.fault ?? stored.fault} />
      <KeyForm skill={skill} reload={refresh} />
    </Section>
  );
}
