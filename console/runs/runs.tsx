import type { JSX } from "preact";
import { call } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { PageHeading, Section, Select } from "../parts/controls.js";
import { Await, Empty } from "../parts/notes.js";
import { currentPageOf, RoutePager, Table } from "../parts/table.js";
import { actorText, Badge, Paths, When } from "../parts/values.js";
import { changeRoute, currentRoute, linkTo } from "../route.js";
import { t, word } from "../texts.js";
import { RunForm } from "./form.js";

function NewRun(): JSX.Element | null {
  const agent = useAgent();
  const listing = useLoaded(() => call("skills/list", { eligible: true }, agent), ["skills"], agent);
  const typed = listing.data?.skills.filter((row) => row.kind === "typed" && !row.blockedByAgentFilter) ?? [];
  const names = typed.map(({ name }) => name);
  const name = names.find((each) => each === currentRoute().skill) ?? names[0];
  const skill = useLoaded(async () => (name ? call("skills/info", { name }, agent) : null), ["skills"], `${agent} ${name}`);
  if (name === undefined) return null;
  return (
    <Section>
      <div>
        <Select
          label={t("Skill")}
          value={name}
          options={names.map((each) => [each, each])}
          onChange={(chosen) => changeRoute({ skill: chosen })}
        />
      </div>
      <Await loaded={skill}>{(info) => info && <RunForm key={info.name} skill={info} />}</Await>
    </Section>
  );
}

export function Runs(): JSX.Element {
  const loaded = useLoaded(() => call("runs/list", {}), ["runs"]);
  const isNew = currentRoute().tab === "new";
  return (
    <>
      <PageHeading title={t("Runs")} agents={isNew ? "one" : undefined}>
        <button type="button" aria-expanded={isNew} onClick={() => changeRoute({ tab: isNew ? undefined : "new" })}>
          {t("Run a skill")}
        </button>
      </PageHeading>
      {isNew && <NewRun />}
      <Section>
        <Await loaded={loaded}>
          {({ runs }) => (
            <>
              {runs.length === 0 && <Empty>{t("No runs yet. Agents' drafts and skills' previews appear here.")}</Empty>}
              <Table
                rows={currentPageOf(runs)}
                columns={[
                  ["Run", ({ id, skill }) => <a href={linkTo("runs", id)}>{skill || word("draft")}</a>],
                  ["State", ({ status }) => <Badge id={status} />],
                  ["Folder", ({ paths }) => <Paths paths={paths} />],
                  ["By", ({ actor }) => actorText(actor)],
                  ["Time", ({ startedAt }) => <When at={startedAt} />],
                ]}
              />
              <RoutePager total={runs.length} />
            </>
          )}
        </Await>
      </Section>
    </>
  );
}
