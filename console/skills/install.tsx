import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inertLine } from "../../src/core/base/inert-text.js";
import { call } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { PageHeading, Section, TextBox } from "../parts/controls.js";
import { Await, Empty, Note } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { SkillLink } from "../parts/values.js";
import { changeRoute, currentRoute, linkTo } from "../route.js";
import { sentence, t } from "../texts.js";
import { type InstallResult, InstallReview } from "./install-review.js";

/** A folder, an archive or a repository, as opposed to words to search for. */
const SOURCE = /^(~\/|\/|git:|https?:\/\/)/;

function Offer({
  source,
  installResult,
  isAlone,
}: {
  source: string;
  installResult: InstallResult;
  isAlone: boolean;
}): JSX.Element {
  const agent = useAgent();
  const [isInstalled, setInstalled] = useState(installResult.status === "unchanged");
  const { name, skillName = name } = installResult;
  function done(): void {
    if (isAlone) location.hash = linkTo("skills", skillName);
    else setInstalled(true);
  }
  const skill = isAlone ? undefined : [name];
  return (
    <Section title={skillName}>
      {isInstalled ? (
        <Note tone="good">{sentence("{link} is installed.", { link: <SkillLink name={skillName} /> })}</Note>
      ) : (
        <InstallReview
          installResult={installResult}
          label={t("Install")}
          install={(consent) => call("skills/install", { source, skill, ...consent }, agent)}
          onDone={done}
        />
      )}
    </Section>
  );
}

/** Downloads and scans what a source holds, and then installs exactly the content that was shown. */
export function Install({ source }: { source: string }): JSX.Element {
  const agent = useAgent();
  const staged = useLoaded(() => call("skills/stage", { source }, agent), []);
  return (
    <>
      <PageHeading title={t("Install {source}", { source })} agents="one" />
      <Await loaded={staged}>
        {({ skills }) => (
          <ShowMore items={skills} first={20}>
            {(installResult) => (
              <Offer key={installResult.name} source={source} installResult={installResult} isAlone={skills.length === 1} />
            )}
          </ShowMore>
        )}
      </Await>
    </>
  );
}

function Found({ query }: { query: string }): JSX.Element {
  const found = useLoaded(() => call("skills/search", { query }), [], query);
  return (
    <Await loaded={found}>
      {({ results }) => (
        <>
          {results.length === 0 && <Empty>{t("No skill matches.")}</Empty>}
          {results.map(({ ref, version, summary }) => (
            <div key={ref} class="item">
              <p class="row">
                <a class="name" href={linkTo("install", ref)}>
                  {inertLine(ref)}
                </a>
                <span class="faint">{version}</span>
              </p>
              <p class="clamp faint">{summary}</p>
            </div>
          ))}
        </>
      )}
    </Await>
  );
}

export function RegistrySearch(): JSX.Element {
  const { q } = currentRoute();
  const [text, setText] = useState(q ?? "");
  function submit(event: Event): void {
    event.preventDefault();
    if (SOURCE.test(text.trim())) location.hash = linkTo("install", text.trim());
    else changeRoute({ q: text.trim() });
  }
  return (
    <>
      <PageHeading title={t("Install a skill")} agents="one" />
      <form class="row" onSubmit={submit}>
        <TextBox type="search" label={t("Words, a repository's address or a folder")} value={text} onChange={setText} />
        <button type="submit" class="primary">
          {t("Search")}
        </button>
      </form>
      <Section>{q ? <Found query={q} /> : <Empty>{t("You see a skill's scans before anything is installed.")}</Empty>}</Section>
    </>
  );
}
