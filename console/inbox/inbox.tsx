import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Loaded } from "../hooks.js";
import { PageHeading } from "../parts/controls.js";
import { Await } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { linkTo } from "../route.js";
import { sentence, t } from "../texts.js";
import { NotificationSwitch } from "./notifications.js";
import { ProposalCard } from "./proposal-card.js";
import { RequestCard } from "./request-card.js";
import { isProposal, type Waiting } from "./waiting.js";

function FirstStep(): JSX.Element {
  return (
    <section class="card">
      <h2>{t("Nothing waits for you")}</h2>
      <p>
        {t("When an agent wants to change files, run a command or reach a host, it asks here. To start, connect your agent:")}
      </p>
      <pre>skillmoat connect claude-code</pre>
      <p class="faint">{t("In place of claude-code: codex, cursor, gemini, opencode or openclaw.")}</p>
      <p>
        {sentence("Or try it without an agent: {link}.", {
          link: <a href={linkTo("skills", "download_archiver", { tab: "run" })}>{t("preview tidying a folder")}</a>,
        })}
      </p>
    </section>
  );
}

function Cards({ waiting, reload }: { waiting: Waiting[]; reload(): void }): JSX.Element {
  // A card keeps its place, with its outcome, until the person leaves the page. New ones come last.
  const seen = useRef(new Map<string, Waiting>()).current;
  for (const each of waiting) seen.set(each.id, each);
  const open = new Set(waiting.map(({ id }) => id));
  if (seen.size === 0) return <FirstStep />;
  return (
    <>
      <ShowMore items={[...seen.values()]} first={20}>
        {(each) =>
          isProposal(each) ? (
            <ProposalCard key={each.id} proposal={each} isOpen={open.has(each.id)} onDone={reload} />
          ) : (
            <RequestCard key={each.id} request={each} isOpen={open.has(each.id)} onDone={reload} />
          )
        }
      </ShowMore>
      {open.size === 0 && <p class="empty">{t("Nothing else waits for you.")}</p>}
    </>
  );
}

export function Inbox({ waiting }: { waiting: Loaded<Waiting[]> }): JSX.Element {
  return (
    <>
      <PageHeading title={t("Inbox")}>
        <NotificationSwitch />
      </PageHeading>
      <Await loaded={waiting}>{(data) => <Cards waiting={data} reload={waiting.reload} />}</Await>
    </>
  );
}
