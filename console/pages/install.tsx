import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { Diff, ScanResults } from "../evidence.js";
import { useAction, useLoaded } from "../hooks.js";
import { Await, Button, Check, Facts, FaultNote, Note, Table } from "../parts.js";
import { linkTo } from "../route.js";
import { t } from "../texts.js";

/** Downloads and scans a skill, and then installs exactly the content that was shown. */
export function InstallReview({ source, agent }: { source: string; agent: string }): JSX.Element {
  const staged = useLoaded(() => call("skills/stage", { source }, agent), [], `${agent} ${source}`);
  const [allowCritical, allow] = useState(false);
  const action = useAction();
  async function install(expectHash: string | undefined): Promise<void> {
    const { error, name } = await call("skills/install", { source, expectHash, yes: true, allowCritical }, agent);
    if (error) throw error;
    location.hash = linkTo("skills", name);
  }
  return (
    <>
      <h1>{t("Install %", source)}</h1>
      <Await loaded={staged}>
        {({ description, version, verdict, scans, requirements, permissions, warnings, changes, hash, error }) => (
          <section class="card">
            {scans && <ScanResults scans={scans} />}
            <Facts
              facts={[
                ["Description", description],
                ["Version", version],
                ["Requirements", requirements?.join("; ")],
                ["Permissions", permissions?.join("; ")],
              ]}
            />
            {changes?.diff && <Diff text={changes.diff} />}
            {warnings?.map((warning) => (
              <Note key={warning} tone="warn">
                {warning}
              </Note>
            ))}
            <FaultNote fault={action.fault ?? error} />
            <div class="row">
              {verdict === "critical" && (
                <Check label="Install despite critical findings" checked={allowCritical} onChange={allow} />
              )}
              <Button
                action={action}
                kind="primary"
                label="Install"
                disabled={hash === undefined || (verdict === "critical" && !allowCritical)}
                work={() => install(hash)}
              />
            </div>
          </section>
        )}
      </Await>
    </>
  );
}

export function RegistrySearch(): JSX.Element {
  const [query, setQuery] = useState("");
  const [found, setFound] = useState<Answer<"skills/search">>();
  const action = useAction();
  return (
    <>
      <h1>{t("Install from the registry")}</h1>
      <form class="row" onSubmit={action.on(() => call("skills/search", query ? { query } : {}).then(setFound))}>
        <input
          class="grow"
          type="search"
          aria-label={t("Search skills")}
          placeholder={t("Search skills")}
          value={query}
          onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={action.isBusy}>
          {t("Search")}
        </button>
      </form>
      <FaultNote fault={action.fault} />
      <section class="card">
        <Table
          rows={found?.results ?? []}
          empty={found ? "No skill matches." : "Search the registry. You see a skill's scans before anything is installed."}
          columns={[
            ["Skill", ({ ref }) => <a href={linkTo("install", ref)}>{ref}</a>],
            ["Version", ({ version }) => version],
            ["Description", ({ summary }) => summary],
          ]}
        />
      </section>
    </>
  );
}
