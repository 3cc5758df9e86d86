import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Check, Chips, PageHeading, Section, Select } from "../parts/controls.js";
import { Await, Empty, FaultNote, Note } from "../parts/notes.js";
import { PAGE_SIZE, Table } from "../parts/table.js";
import { actorText, Badge, Facts, Literal, SkillLink, toneOf, When } from "../parts/values.js";
import { changeRoute, currentRoute, linkTo, linkWith } from "../route.js";
import { t, translated, word } from "../texts.js";

type AuditEvent = Answer<"audit/list">["events"][number];

const ACTIONS = [
  "exec",
  "hook",
  "network",
  "skill.run",
  "run.apply",
  "run.undo",
  "approval.request",
  "approval.resolve",
  "skills.read",
  "skills.install",
  "permission.revoke",
];

function reasonOf({ action, outcome, details }: AuditEvent): string | undefined {
  const { reason, path, note } = Object(details) as Record<string, unknown>;
  const given = reason ?? note;
  if (typeof given === "string") return /^[a-z_]+$/.test(given) ? word(given) : translated(given);
  if (action === "approval.resolve" && outcome === "deny") return t("You said no.");
  if (action === "network" && toneOf(outcome) === "bad") return t("That host is not allowed.");
  if (action === "run.plan") return t("A guard stopped the plan. Its run says why.");
  return action === "skill.run" && typeof path === "string" ? t("{path} is protected.", { path }) : undefined;
}

function EventRow({ event }: { event: AuditEvent }): JSX.Element {
  const { at, actor, agent, session, action, outcome, skill, subject, details, seq } = event;
  const reason = reasonOf(event);
  // Only these subjects are our own sentences, and get translated. A command is shown as it was typed.
  const isInWords = action === "permission.revoke" || (action.startsWith("approval.") && Object(details).kind !== "command");
  const isRefusal = toneOf(outcome) === "bad";
  return (
    <details class="item">
      <summary>
        <span class="meta">
          <When at={at} /> <span>{actorText(actor)}</span> <strong>{word(action)}</strong> <Badge id={outcome} />
        </span>
        <span class="clamp">
          <Literal text={isInWords ? translated(subject) : subject || skill} />
        </span>
        {isRefusal && reason && <span class="bad clamp">{reason}</span>}
      </summary>
      <Facts
        facts={[
          ["Subject", subject && <Literal text={subject} />],
          ["Why", reason],
          ["Run", /^run_\w+$/.test(subject) && <a href={linkTo("runs", subject)}>{t("Open the run")}</a>],
          ["Skill", skill && <SkillLink name={skill} agent={agent} />],
          ["Session", <Literal key="session" text={session} />],
          ["Record", <pre key="record">{JSON.stringify({ seq, at, action, outcome, details }, null, 2)}</pre>],
        ]}
      />
    </details>
  );
}

function Filters({ skills }: { skills: string[] }): JSX.Element {
  const { since = "", state, action = "", skill = "" } = currentRoute();
  const periods: [string, string][] = [
    ["1h", t("Last hour")],
    ["24h", t("Last day")],
    ["7d", t("Last week")],
    ["", t("Any time")],
  ];
  const actions = ACTIONS.map((id): [string, string] => [id, word(id)]);
  const names = skills.map((name): [string, string] => [name, name]);
  return (
    <div class="row">
      <Chips label={t("Time")} value={since} options={periods} onChange={(chosen) => changeRoute({ since: chosen })} />
      <Select
        label={t("Action")}
        value={action}
        options={[["", t("All actions")], ...actions]}
        onChange={(chosen) => changeRoute({ action: chosen })}
      />
      <Select
        label={t("Skill")}
        value={skill}
        options={[["", t("All skills")], ...names]}
        onChange={(chosen) => changeRoute({ skill: chosen })}
      />
      <Check
        label={t("Only refusals")}
        value={state === "refused"}
        onChange={(isOn) => changeRoute({ state: isOn ? "refused" : undefined })}
      />
    </div>
  );
}

function Events(): JSX.Element {
  const { agent, since, state, action, skill, before } = currentRoute();
  const filter = { agent, since, action, skill, refused: state === "refused", before: Number(before) || undefined };
  const log = useLoaded(() => call("audit/list", { ...filter, limit: PAGE_SIZE }), ["audit"], JSON.stringify(filter));
  return (
    <Await loaded={log}>
      {({ events, next }) => (
        <>
          {events.length === 0 && <Empty>{t("No event matches.")}</Empty>}
          {events.map((event) => (
            <EventRow key={event.seq} event={event} />
          ))}
          <div class="row">
            {before && (
              <a class="button" href={linkWith({})}>
                {t("Newest")}
              </a>
            )}
            {next !== null && (
              <a class="button" href={linkWith({ before: `${next}` })}>
                {t("Older")}
              </a>
            )}
          </div>
        </>
      )}
    </Await>
  );
}

export function Audit(): JSX.Element {
  const skills = useLoaded(() => call("audit/usage", {}), ["audit"]).data?.skills ?? [];
  const [chain, setChain] = useState<Answer<"audit/verify">>();
  const action = useAction();
  return (
    <>
      <PageHeading title={t("Audit")} agents="any">
        <Button action={action} label={t("Verify the log")} work={() => call("audit/verify", {}).then(setChain)} />
      </PageHeading>
      <FaultNote fault={action.fault} />
      {chain?.ok && <Note tone="good">{t("The chain of {n|event|events} is whole.", { n: chain.events })}</Note>}
      {chain?.ok === false && (
        <Note tone="bad">{t("The log was tampered with: {problem}", { problem: translated(chain.problem ?? "") })}</Note>
      )}
      <Filters skills={skills.map(({ skill }) => skill)} />
      <Section>
        <Events />
      </Section>
      {skills.length > 0 && (
        <Section title={t("Usage per skill")}>
          <Table
            rows={skills}
            columns={[
              ["Skill", ({ skill }) => <SkillLink name={skill} />],
              ["Uses", ({ uses }) => `${uses}`],
              ["Last used", ({ lastUsedAt }) => <When at={lastUsedAt} />],
            ]}
          />
        </Section>
      )}
    </>
  );
}
