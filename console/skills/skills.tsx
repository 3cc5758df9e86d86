import type { JSX } from "preact";
import { inertLine } from "../../src/core/base/inert-text.js";
import { type Answer, call } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { Chips, PageHeading, Section, TextBox } from "../parts/controls.js";
import { Await, Empty, pageText } from "../parts/notes.js";
import { PAGE_SIZE, RoutePager } from "../parts/table.js";
import { Badge, Paths } from "../parts/values.js";
import { changeRoute, currentPageNumber, currentRoute, linkTo, linkWith } from "../route.js";
import { isChinese, t, translated, word } from "../texts.js";

type Listing = Answer<"skills/browse">;

const STATES = ["ready", "not_ready", "disabled", "not_allowed"] as const;

function Problems({ problems }: Pick<Listing, "problems">): JSX.Element[] {
  return problems.map(({ severity, path, message, hint }, index) => (
    <div key={index} class="item">
      <p>
        <Badge id={severity} /> <Paths paths={[path]} />
      </p>
      <p>
        {translated(message)} <span class="faint">{pageText(hint)}</span>
      </p>
    </div>
  ));
}

/** Many descriptions have a Chinese version after the English, too far in to fit a row. Chinese readers see that part. */
function excerptOf(description: string): string {
  const chineseStart = isChinese() ? description.search(/(?<=[.!?]\s)\p{Script=Han}/u) : -1;
  return chineseStart > 0 ? `… ${description.slice(chineseStart)}` : description;
}

function Rows({ skills }: Pick<Listing, "skills">): JSX.Element[] {
  return skills.map(({ name, state, kind, description }) => (
    <div key={name} class="item">
      <p class="row">
        <a class="name" href={linkTo("skills", name)}>
          {inertLine(name)}
        </a>
        <Badge id={state} />
        {kind === "typed" && <Badge id={kind} />}
      </p>
      <p class="clamp faint">{excerptOf(description)}</p>
    </div>
  ));
}

function Results({ listing: { skills, problems, counts }, filter }: { listing: Listing; filter: string }): JSX.Element {
  const isProblems = filter === "problems";
  const total = Object.hasOwn(counts, filter) ? counts[filter as keyof typeof counts] : counts.all;
  const offered = [...STATES, "problems" as const].filter((state) => counts[state] > 0 || state === filter);
  const options = offered.map((state): [string, string] => [state, `${word(state)} ${counts[state]}`]);
  const showsProblems = isProblems || (filter === "" && counts.all === 0);
  return (
    <>
      <Chips
        label={t("State")}
        value={filter}
        options={[["", `${t("All")} ${counts.all}`], ...options]}
        onChange={(state) => changeRoute({ state })}
      />
      <Section>
        {showsProblems ? <Problems problems={problems} /> : <Rows skills={skills} />}
        {(showsProblems ? problems : skills).length === 0 && (
          <Empty>
            {t("No skill matches.")} <a href={linkWith({ page: "install", state: undefined })}>{t("Search the registry")}</a>
          </Empty>
        )}
        <RoutePager total={total} />
      </Section>
    </>
  );
}

export function Skills(): JSX.Element {
  const agent = useAgent();
  const { q = "", state: filter = "" } = currentRoute();
  const input = {
    query: q,
    state: STATES.find((state) => state === filter),
    offset: currentPageNumber() * PAGE_SIZE,
    limit: PAGE_SIZE,
  };
  const loaded = useLoaded(() => call("skills/browse", input, agent), ["skills"], JSON.stringify([agent, input]), true);
  return (
    <>
      <PageHeading title={t("Skills")} agents="one">
        <a class="button" href={linkTo("install")}>
          {t("Install a skill")}
        </a>
      </PageHeading>
      <TextBox
        type="search"
        label={t("Search by name, or say what you need")}
        value={q}
        onChange={(text) => changeRoute({ q: text })}
      />
      <Await loaded={loaded}>{(listing) => <Results listing={listing} filter={filter} />}</Await>
    </>
  );
}
