import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { Literal } from "../evidence.js";
import { useLoaded } from "../hooks.js";
import { Await, Badge, Table } from "../parts.js";
import { linkTo } from "../route.js";
import { t, word } from "../texts.js";

type Row = Answer<"skills/list">["skills"][number];

export function stateOf({ disabled, blockedByAllowlist, blockedByAgentFilter, eligible }: Row): string {
  if (disabled) return "disabled";
  if (blockedByAllowlist || blockedByAgentFilter) return "not_allowed";
  return eligible ? "ready" : "not_ready";
}

export function Skills({ agent }: { agent: string }): JSX.Element {
  const listing = useLoaded(() => call("skills/list", {}, agent), ["skills"], agent);
  const [query, setQuery] = useState("");
  const searchable = useMemo(
    () => listing.data?.skills.map((row) => ({ row, text: `${row.name} ${row.description}`.toLowerCase() })),
    [listing.data],
  );
  const words = query.toLowerCase().split(/\s+/);
  const rows = (searchable ?? []).filter(({ text }) => words.every((part) => text.includes(part))).map(({ row }) => row);
  return (
    <>
      <div class="row">
        <h1 class="grow">{t("Skills")}</h1>
        <a href={linkTo("install")}>{t("Install from the registry")}</a>
      </div>
      <input
        type="search"
        aria-label={t("Search skills")}
        placeholder={t("Search skills")}
        value={query}
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
      />
      <Await loaded={listing}>
        {({ problems }) => (
          <>
            {problems.length > 0 && (
              <details class="card">
                <summary class="warn">{t("Problems in loading: %", problems.length)}</summary>
                <Table
                  rows={problems}
                  columns={[
                    ["Severity", ({ severity }) => <Badge id={severity} />],
                    ["Folder", ({ path }) => <Literal text={path} />],
                    ["Why", ({ message, hint }) => `${message} ${hint}`],
                  ]}
                />
              </details>
            )}
            <section class="card">
              <Table
                key={query}
                rows={rows}
                empty="No skill matches."
                columns={[
                  ["Skill", ({ name }) => <a href={linkTo("skills", name)}>{name}</a>],
                  ["State", (row) => <Badge id={stateOf(row)} />],
                  ["Kind", ({ kind }) => word(kind)],
                  ["Description", ({ description }) => <span class="clamp">{description}</span>],
                ]}
              />
            </section>
          </>
        )}
      </Await>
    </>
  );
}
