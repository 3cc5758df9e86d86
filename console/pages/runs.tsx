import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { Literal } from "../evidence.js";
import { useLoaded } from "../hooks.js";
import { Await, Badge, Table, When } from "../parts.js";
import { linkTo } from "../route.js";
import { t, word } from "../texts.js";
import { RunForm } from "./run-form.js";

export function Runs({ agent }: { agent: string }): JSX.Element {
  const runs = useLoaded(() => call("runs/list", {}), ["runs"]);
  const listing = useLoaded(() => call("skills/list", { eligible: true }, agent), ["skills"], agent);
  const names =
    listing.data?.skills.filter((row) => row.kind === "typed" && !row.blockedByAgentFilter).map(({ name }) => name) ?? [];
  const [picked, pick] = useState("");
  const name = names.includes(picked) ? picked : names[0];
  const skill = useLoaded(
    async () => (name === undefined ? null : call("skills/info", { name }, agent)),
    ["skills"],
    `${agent} ${name}`,
  );
  return (
    <>
      <div class="row">
        <h1 class="grow">{t("Runs")}</h1>
        {names.length > 1 && (
          <select aria-label={t("Skill")} value={name} onChange={({ currentTarget }) => pick(currentTarget.value)}>
            {names.map((each) => (
              <option key={each} value={each}>
                {each}
              </option>
            ))}
          </select>
        )}
      </div>
      <Await loaded={skill}>{(info) => info && <RunForm key={info.name} skill={info} agent={agent} />}</Await>
      <section class="card">
        <Await loaded={runs}>
          {(data) => (
            <Table
              rows={data.runs}
              empty="No runs yet. Preview a typed skill to see what it would do."
              columns={[
                [
                  "Time",
                  ({ id, startedAt }) => (
                    <a href={linkTo("runs", id)}>
                      <When at={startedAt} />
                    </a>
                  ),
                ],
                ["Skill", (run) => run.skill || word("draft")],
                ["State", ({ status }) => <Badge id={status} />],
                ["By", ({ actor }) => actor],
                ["Folder", ({ paths }) => <Literal text={paths.join(", ")} />],
              ]}
            />
          )}
        </Await>
      </section>
    </>
  );
}
