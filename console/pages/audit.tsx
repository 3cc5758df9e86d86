import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { Literal } from "../evidence.js";
import { useAction, useLoaded } from "../hooks.js";
import { Await, Badge, Button, FaultNote, Note, Table, When } from "../parts.js";
import { t } from "../texts.js";

const EVENTS_AT_ONCE = 500;

export function Audit(): JSX.Element {
  const [filter, setFilter] = useState<{ skill?: string; before?: number }>({});
  const log = useLoaded(() => call("audit/list", { ...filter, limit: EVENTS_AT_ONCE }), ["audit"], JSON.stringify(filter));
  const usage = useLoaded(() => call("audit/usage", {}), ["audit"]);
  const [chain, setChain] = useState<Answer<"audit/verify">>();
  const action = useAction();
  const older = log.data?.next;
  return (
    <>
      <div class="row">
        <h1 class="grow">{t("Audit")}</h1>
        <Button action={action} label="Verify the chain" work={() => call("audit/verify", {}).then(setChain)} />
      </div>
      <FaultNote fault={action.fault} />
      {chain && (
        <Note tone={chain.ok ? "good" : "bad"}>
          {chain.ok ? t("The chain is whole. Events: %", chain.events) : chain.problem}
        </Note>
      )}
      <section class="card">
        <h2>{t("Usage per skill")}</h2>
        <Await loaded={usage}>
          {({ skills }) => (
            <Table
              rows={skills}
              empty="No skill has been used yet."
              columns={[
                [
                  "Skill",
                  ({ skill }) => (
                    <button type="button" onClick={() => setFilter({ skill })}>
                      {skill}
                    </button>
                  ),
                ],
                ["Uses", ({ uses }) => `${uses}`],
                ["Last used", ({ lastUsedAt }) => <When at={lastUsedAt} />],
              ]}
            />
          )}
        </Await>
      </section>
      <section class="card">
        <div class="row">
          <h2 class="grow">
            {t("Events")} {filter.skill}
          </h2>
          {Object.keys(filter).length > 0 && (
            <button type="button" onClick={() => setFilter({})}>
              {t("Show all")}
            </button>
          )}
          {typeof older === "number" && (
            <button type="button" onClick={() => setFilter({ ...filter, before: older })}>
              {t("Older")}
            </button>
          )}
        </div>
        <Await loaded={log}>
          {({ events }) => (
            <Table
              rows={events}
              empty="Nothing has happened yet."
              columns={[
                ["Time", ({ at }) => <When at={at} />],
                ["By", ({ actor }) => actor],
                ["Action", (event) => event.action],
                ["State", ({ outcome }) => <Badge id={outcome} />],
                ["Subject", ({ subject }) => <Literal text={subject} />],
              ]}
            />
          )}
        </Await>
      </section>
    </>
  );
}
