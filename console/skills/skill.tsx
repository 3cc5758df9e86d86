// A skill's page: what is wrong with it first, and then a tab for each thing to manage.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { stateOf } from "../../src/skills/loading/skill-state.js";
import { call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { Button } from "../parts/buttons.js";
import { Chips, PageHeading, Section } from "../parts/controls.js";
import { Await, FaultNote, Note } from "../parts/notes.js";
import { Badge } from "../parts/values.js";
import { changeRoute, currentRoute, linkTo, linkWith } from "../route.js";
import { RunForm } from "../runs/form.js";
import { t, translated, translatedMessage } from "../texts.js";
import { About } from "./about.js";
import { Access } from "./access.js";
import { SkillFiles } from "./files.js";
import { OverridableButton } from "./install-review.js";
import { Setting } from "./setting.js";
import type { SkillProps, SkillState } from "./skill-state.js";

function Obstacles({ skill }: { skill: SkillState }): JSX.Element[] {
  const toAccess = <a href={linkWith({ tab: "access" })}>{t("Set it up under Access.")}</a>;
  const obstacles = skill.obstacles.filter(({ gate }) => gate !== "enabled" && gate !== "config");
  return obstacles.map(({ gate, reason, fix, texts }) => (
    <Note key={reason} tone="warn">
      {t("It can't be used: {reason}.", { reason: translatedMessage(reason, texts?.reason) })}{" "}
      {gate === "env" || fix.includes("skills deps") ? toAccess : translatedMessage(fix, texts?.fix)}
    </Note>
  ));
}

function Page({ skill, reload, onRemoved }: SkillProps & { onRemoved(key: string): void }): JSX.Element {
  const { name, path, disabled, kind, installedAs, lastChange, origin } = skill;
  const agent = useAgent();
  const action = useAction();
  const verified = useLoaded(
    () => call("skills/verify", { name: installedAs ?? name }, agent),
    ["skills"],
    `${path} ${lastChange?.at} ${origin?.version}`,
  );
  const { tab = "" } = currentRoute();
  const tabs: [string, string][] = [
    ["", t("About")],
    ["files", t("Instructions and files")],
    ["access", t("Access")],
  ];
  if (kind === "typed") tabs.push(["run", t("Run")]);
  const toggle = (): Promise<void> => call(disabled ? "skills/enable" : "skills/disable", { name }, agent).then(reload);
  return (
    <>
      <PageHeading title={name} agents="one">
        <Badge id={stateOf(skill)} />
        <Button action={action} label={t(disabled ? "Enable" : "Disable")} work={toggle} />
      </PageHeading>
      <FaultNote fault={action.fault} />
      {verified.data?.ok === false && (
        <Note tone="bad">
          <strong>{t("Verification failed.")}</strong> {verified.data.reasons.map(translated).join(" ")}
        </Note>
      )}
      <Obstacles skill={skill} />
      {skill.missing.config.map((key) => (
        <Setting key={key} name={key} onSet={reload} />
      ))}
      {skill.environment === "missing" && tab !== "access" && (
        <Note tone="warn">
          {t("Its packages are not installed.")} <a href={linkWith({ tab: "access" })}>{t("Set it up under Access.")}</a>
        </Note>
      )}
      <Chips label={name} value={tab} options={tabs} onChange={(chosen) => changeRoute({ tab: chosen, file: undefined })} />
      {tab === "" && <About skill={skill} reload={reload} verified={verified} onRemoved={onRemoved} />}
      {tab === "files" && <SkillFiles skill={skill} />}
      {tab === "access" && <Access skill={skill} reload={reload} />}
      {tab === "run" && (
        <Section>
          <RunForm skill={skill} />
        </Section>
      )}
    </>
  );
}

export function Skill({ name }: { name: string }): JSX.Element {
  const agent = useAgent();
  const [removedKey, setRemovedKey] = useState<string>();
  async function load(): Promise<SkillState> {
    const [info, details] = await Promise.all([call("skills/info", { name }, agent), call("skills/details", { name }, agent)]);
    return { ...info, ...details };
  }
  const loaded = useLoaded(load, ["skills", "config"], `${removedKey}`);
  if (removedKey !== undefined) {
    return (
      <Section title={name}>
        <Note tone="good">{t("It is removed, with its grants and packages.")}</Note>
        <OverridableButton
          label={t("Bring it back")}
          work={({ allowCritical }) =>
            call("skills/rollback", { name: removedKey, allowCritical }, agent).then(() => setRemovedKey(undefined))
          }
        />
        <a href={linkTo("skills")}>{t("All skills")}</a>
      </Section>
    );
  }
  return (
    <>
      {loaded.data === undefined && <PageHeading title={name} agents="one" />}
      <Await loaded={loaded}>{(skill) => <Page skill={skill} reload={loaded.reload} onRemoved={setRemovedKey} />}</Await>
    </>
  );
}
