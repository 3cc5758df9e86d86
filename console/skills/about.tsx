// Where a skill came from, whether its files are intact, and its versions.

import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { stateOf } from "../../src/skills/loading/skill-state.js";
import { type Answer, call } from "../api.js";
import { type Loaded, useAction, useLoaded } from "../hooks.js";
import { MachineContext, useAgent } from "../machine.js";
import { Button, ConfirmButton } from "../parts/buttons.js";
import { Check, Section } from "../parts/controls.js";
import { Await, FaultNote, Note, pageText } from "../parts/notes.js";
import { Findings, ScanResults, VerdictNote } from "../parts/scans.js";
import { Table } from "../parts/table.js";
import { Badge, Facts, Literal, Paths, When } from "../parts/values.js";
import { linkTo } from "../route.js";
import { listOf, t, translated, translatedMessage, word } from "../texts.js";
import { type InstallResult, InstallReview } from "./install-review.js";
import type { SkillProps } from "./skill-state.js";

/** After a failure, the checks that passed are left out: green badges would read as a pass. */
function Verification({ verified: { ok, reasons, integrity, scans } }: { verified: Answer<"skills/verify"> }): JSX.Element {
  if (!ok) {
    return (
      <>
        <p class="bad">{reasons.map(translated).join(" ")}</p>
        <Findings findings={scans.local?.findings ?? []} />
      </>
    );
  }
  return (
    <>
      <VerdictNote verdict={scans.local?.verdict} />
      <Facts facts={[["Files", <Badge key="files" id={integrity.status} />]]} />
      <ScanResults scans={scans} />
    </>
  );
}

function Versions({ skill, reload, onRemoved }: SkillProps & { onRemoved(key: string): void }): JSX.Element | null {
  const { installedAs, origin, lastChange } = skill;
  const name = installedAs ?? skill.name;
  const agent = useAgent();
  const action = useAction();
  const [update, setUpdate] = useState<InstallResult>();
  const [outcome, setOutcome] = useState("");
  const [allowCritical, allow] = useState(false);
  if (installedAs === null && lastChange === null) return null;

  function finish(text: string): void {
    setUpdate(undefined);
    setOutcome(text);
    reload();
  }
  async function check(): Promise<void> {
    const [found] = (await call("skills/update", { name, dryRun: true }, agent)).skills;
    if (found?.status === "unchanged")
      return finish(found.hash ? t("It is up to date.") : listOf((found.warnings ?? []).map((text) => pageText(text))));
    setOutcome("");
    setUpdate(found);
  }
  async function rollBack(): Promise<void> {
    await call("skills/rollback", { name, allowCritical }, agent);
    finish(t("Rolled back."));
  }
  const earlier = lastChange?.earlierVersion;
  return (
    <Section title={t("Update, roll back or remove")}>
      {outcome && <Note tone="good">{outcome}</Note>}
      <FaultNote fault={action.fault} />
      {(allowCritical || action.fault?.code === "critical_findings") && (
        <Check label={t("Go on despite the critical findings")} value={allowCritical} onChange={allow} />
      )}
      <div class="row">
        {origin && origin.kind !== "link" && <Button action={action} label={t("Check for an update")} work={check} />}
        {lastChange && (
          <ConfirmButton
            action={action}
            label={t("Roll back")}
            question={earlier ? t("Go back to version {version}?", { version: earlier }) : t("Take back its last change?")}
            work={rollBack}
          />
        )}
        {installedAs && (
          <ConfirmButton
            action={action}
            kind="danger"
            label={t("Remove")}
            question={t("Remove it? Its files can be brought back, but not its grants, packages or saved state.")}
            work={() => call("skills/uninstall", { name }, agent).then(() => onRemoved(name))}
          />
        )}
      </div>
      {update && (
        <InstallReview
          installResult={update}
          label={t("Update")}
          install={(consent) => call("skills/update", { name, ...consent }, agent)}
          onDone={() => finish(t("Updated."))}
        />
      )}
    </Section>
  );
}

function ForEachAgent({ name, agents }: { name: string; agents: string[] }): JSX.Element {
  // Agents have workspaces of their own, so one may not have this skill at all.
  const infoFor = async (agent: string): Promise<{ agent: string; info: Answer<"skills/info"> | undefined }> => ({
    agent,
    info: await call("skills/info", { name }, agent).catch(() => undefined),
  });
  const states = useLoaded(() => Promise.all(agents.map(infoFor)), ["skills"], `${agents}`);
  return (
    <Section title={t("For each agent")}>
      <Await loaded={states}>
        {(rows) => (
          <Table
            rows={rows}
            columns={[
              ["Agent", ({ agent }) => agent],
              ["State", ({ info }) => <Badge id={info ? stateOf(info) : "absent"} />],
              [
                "Why",
                ({ info }) => listOf(info?.obstacles.map(({ reason, texts }) => translatedMessage(reason, texts?.reason)) ?? []),
              ],
            ]}
          />
        )}
      </Await>
    </Section>
  );
}

export function About({
  verified,
  ...props
}: SkillProps & { verified: Loaded<Answer<"skills/verify">>; onRemoved(key: string): void }): JSX.Element {
  const { name, description, origin, source, version, path, shadows, lastChange } = props.skill;
  const { agents } = useContext(MachineContext);
  return (
    <>
      <Section>
        <p>{description}</p>
        <Facts
          facts={[
            ["Came from", origin ? <Literal text={origin.text} /> : word(source)],
            ["Version", origin?.version ?? version],
            ["Last changed", lastChange && <When at={lastChange.at} />],
            ["Folder", <Paths key="path" paths={[path]} />],
            ["Hides", shadows.length > 0 && <Paths paths={shadows} />],
          ]}
        />
        <a href={linkTo("audit", undefined, { skill: name })}>{t("What it has done")}</a>
      </Section>
      <Versions {...props} />
      <Section title={t("Verification and scan")}>
        <Await loaded={verified}>{(data) => <Verification verified={data} />}</Await>
      </Section>
      {agents.length > 1 && <ForEachAgent name={name} agents={agents} />}
    </>
  );
}
