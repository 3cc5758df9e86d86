import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { Literal, ScanResults } from "../evidence.js";
import { useAction, useLoaded } from "../hooks.js";
import { Await, Badge, Button, Facts, FaultNote, Table } from "../parts.js";
import { t, word } from "../texts.js";
import { RunForm } from "./run-form.js";
import { stateOf } from "./skills.js";

type Info = Answer<"skills/info">;

function ForEachAgent({ name, agents }: { name: string; agents: string[] }): JSX.Element {
  // Agents have workspaces of their own, so one may not have this skill at all.
  const infoFor = async (agent: string): Promise<{ agent: string; info?: Info }> => ({
    agent,
    info: await call("skills/info", { name }, agent).catch(() => undefined),
  });
  const states = useLoaded(() => Promise.all(agents.map(infoFor)), ["skills"], `${name} ${agents}`);
  return (
    <Await loaded={states}>
      {(rows) => (
        <Table
          rows={rows}
          columns={[
            ["Agent", ({ agent }) => agent],
            ["State", ({ info }) => <Badge id={info ? stateOf(info) : "absent"} />],
            [
              "Why",
              ({ info }) => (
                <div>
                  {info?.obstacles.map(({ reason, fix }) => (
                    <p key={reason}>
                      {reason}. <span class="faint">{fix}</span>
                    </p>
                  ))}
                </div>
              ),
            ],
          ]}
        />
      )}
    </Await>
  );
}

/** The card's Markdown is only ever read as rows of text, never rendered as markup. */
function cardFacts(card = ""): [string, string][] {
  const rows =
    card
      .split("\n\n")
      .find((block) => block.startsWith("| Field"))
      ?.split("\n")
      .slice(2) ?? [];
  return rows.map(
    (row) =>
      row
        .slice(2, -2)
        .split(" | ")
        .map((cell) => cell.replace(/\\(.)/g, "$1")) as [string, string],
  );
}

function SkillCard({ name, agent }: { name: string; agent: string }): JSX.Element {
  const [verified, setVerified] = useState<Answer<"skills/verify">>();
  const action = useAction();
  return (
    <section class="card">
      <div class="row">
        <h2 class="grow">{t("Skill Card")}</h2>
        <Button
          action={action}
          label="Verify and show"
          work={() => call("skills/verify", { name, card: true }, agent).then(setVerified)}
        />
      </div>
      <FaultNote fault={action.fault} />
      {verified && (
        <dl>
          {cardFacts(verified.card).flatMap(([label, value]) => [
            <dt key={label}>{word(label)}</dt>,
            <dd key={`${label}=`}>{value}</dd>,
          ])}
        </dl>
      )}
      {verified && <ScanResults scans={verified.scans} />}
    </section>
  );
}

export function Skill({ name, agent, agents }: { name: string; agent: string; agents: string[] }): JSX.Element {
  const loaded = useLoaded(() => call("skills/info", { name }, agent), ["skills"], `${agent} ${name}`);
  const action = useAction();
  const toggle =
    ({ disabled }: Info) =>
    (): Promise<void> =>
      call(disabled ? "skills/enable" : "skills/disable", { name }, agent).then(loaded.reload);
  return (
    <Await loaded={loaded}>
      {(info) => (
        <>
          <div class="row">
            <h1 class="grow">{info.name}</h1>
            <Button action={action} label={info.disabled ? "Enable" : "Disable"} work={toggle(info)} />
          </div>
          <FaultNote fault={action.fault} />
          <section class="card">
            <p>{info.description}</p>
            <Facts
              facts={[
                ["Source", info.source],
                ["Folder", <Literal key="path" text={info.path} />],
                ["Shadows", info.shadows.join(", ")],
              ]}
            />
            <ForEachAgent name={name} agents={agents} />
          </section>
          {info.kind === "typed" && <RunForm skill={info} agent={agent} />}
          <SkillCard name={name} agent={agent} />
        </>
      )}
    </Await>
  );
}
