import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, logOut } from "./api.js";
import { type Loaded, useAction, useLoaded, useNews } from "./hooks.js";
import { followEvents } from "./live.js";
import { Audit } from "./pages/audit.js";
import { Inbox, loadWaiting, type Waiting } from "./pages/inbox.js";
import { InstallReview, RegistrySearch } from "./pages/install.js";
import { Nodes } from "./pages/nodes.js";
import { Run } from "./pages/run.js";
import { Runs } from "./pages/runs.js";
import { Sessions } from "./pages/sessions.js";
import { Skill } from "./pages/skill.js";
import { Skills } from "./pages/skills.js";
import { Button, Note } from "./parts.js";
import { currentRoute, linkTo, type Page } from "./route.js";
import { type Text, t } from "./texts.js";

const TABS: [Page, Text][] = [
  ["inbox", "Inbox"],
  ["skills", "Skills"],
  ["runs", "Runs"],
  ["sessions", "Sessions"],
  ["nodes", "Nodes"],
  ["audit", "Audit"],
];
const MAX_NOTICES = 3;

function CurrentPage({ agent, agents, waiting }: { agent: string; agents: string[]; waiting: Loaded<Waiting> }): JSX.Element {
  const { page, subject } = currentRoute();
  if (page === "skills")
    return subject ? <Skill key={subject} name={subject} agent={agent} agents={agents} /> : <Skills agent={agent} />;
  if (page === "install") return subject ? <InstallReview key={subject} source={subject} agent={agent} /> : <RegistrySearch />;
  if (page === "runs") return subject ? <Run key={subject} id={subject} /> : <Runs agent={agent} />;
  if (page === "sessions") return <Sessions agent={agent} />;
  if (page === "nodes") return <Nodes />;
  return page === "audit" ? <Audit /> : <Inbox waiting={waiting} />;
}

/** The console of a person who is logged in. `brand` and `preferences` are the parts of the bar that the login page has too. */
export function App({ brand, preferences }: { brand: JSX.Element; preferences: JSX.Element }): JSX.Element {
  const waiting = useLoaded(loadWaiting, ["approvals", "proposals"]);
  const agents = useLoaded(() => call("agents/list", {}), ["config"]).data?.agents.map(({ id }) => id) ?? ["main"];
  const [agent, setAgent] = useState("main");
  const [isOffline, setOffline] = useState(false);
  const [notices, setNotices] = useState<string[]>([]);
  const notify = (message: string): void => setNotices((shown) => [...new Set([...shown, message])].slice(-MAX_NOTICES));
  const main = useRef<HTMLElement>(null);
  const action = useAction();
  const count = (waiting.data?.requests.length ?? 0) + (waiting.data?.proposals.length ?? 0);
  const tab = currentRoute().page.replace("install", "skills");

  useEffect(followEvents, []);
  useNews(["ready", "offline"], (_detail, topic) => setOffline(topic === "offline"));
  useNews(["notice"], (message) => notify(String(message)));
  useNews(["config"], (detail) => {
    const { ok, message } = detail as { ok: boolean; message?: string };
    if (!ok) notify(t("The config edit is not in force: %", message));
  });
  useEffect(() => main.current?.focus({ preventScroll: true }), [location.hash]);
  useEffect(() => {
    document.title = count > 0 ? `(${count}) skillmoat` : "skillmoat";
  }, [count]);

  return (
    <>
      <header class="bar">
        {brand}
        <nav>
          {TABS.map(([page, label]) => (
            <a key={page} class="tab" href={linkTo(page)} aria-current={page === tab ? "page" : undefined}>
              {t(label)} {page === "inbox" && count > 0 && <span class="badge warn">{count}</span>}
            </a>
          ))}
        </nav>
        <div class="row">
          {agents.length > 1 && (
            <select aria-label={t("Agent")} value={agent} onChange={({ currentTarget }) => setAgent(currentTarget.value)}>
              {agents.map((id) => (
                <option key={id}>{id}</option>
              ))}
            </select>
          )}
          {preferences}
          <Button action={action} label="Log out" work={logOut} />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {isOffline && (
          <Note tone="bad">
            {t("The gateway can't be reached.")} {t("Reconnecting…")}
          </Note>
        )}
        {notices.map((notice) => (
          <Note key={notice} tone="warn">
            {notice}{" "}
            <button type="button" onClick={() => setNotices(notices.filter((other) => other !== notice))}>
              {t("Dismiss")}
            </button>
          </Note>
        ))}
        <CurrentPage agent={agent} agents={agents} waiting={waiting} />
      </main>
    </>
  );
}
