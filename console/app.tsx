import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "./api.js";
import { Bar, Menu, Tabs } from "./bar.js";
import { type Loaded, useLoaded, useNews } from "./hooks.js";
import { Inbox } from "./inbox/inbox.js";
import { useNotifications } from "./inbox/notifications.js";
import { loadWaiting, type Waiting } from "./inbox/waiting.js";
import { followEvents } from "./live.js";
import { type Machine, MachineContext } from "./machine.js";
import { Audit } from "./pages/audit.js";
import { Nodes } from "./pages/nodes.js";
import { Permissions } from "./pages/permissions.js";
import { Sessions } from "./pages/sessions.js";
import { Await, Note, pageText } from "./parts/notes.js";
import { Literal } from "./parts/values.js";
import { currentRoute } from "./route.js";
import { Run } from "./runs/run.js";
import { Runs } from "./runs/runs.js";
import { Install, RegistrySearch } from "./skills/install.js";
import { Skill } from "./skills/skill.js";
import { Skills } from "./skills/skills.js";
import { sentence, t, translated } from "./texts.js";

const MAX_NOTICES = 3;

async function loadMachine(): Promise<Machine> {
  const [{ homeDir, agent }, { agents }] = await Promise.all([call("gateway/info", {}), call("agents/list", {})]);
  return { homeDir, defaultAgent: agent, agents: [...new Set([agent, ...agents.map(({ id }) => id)])] };
}

function CurrentPage({ waiting }: { waiting: Loaded<Waiting[]> }): JSX.Element {
  const { page, subject, agent } = currentRoute();
  const key = `${agent} ${subject}`;
  if (page === "skills") return subject ? <Skill key={key} name={subject} /> : <Skills />;
  if (page === "install") return subject ? <Install key={key} source={subject} /> : <RegistrySearch />;
  if (page === "runs") return subject ? <Run key={subject} id={subject} /> : <Runs />;
  if (page === "permissions") return <Permissions />;
  if (page === "sessions") return <Sessions />;
  if (page === "nodes") return <Nodes />;
  return page === "audit" ? <Audit /> : <Inbox waiting={waiting} />;
}

/** Banners for every page: the gateway is offline, or it refused a config edit. */
function ProblemBanners(): JSX.Element {
  const [isOffline, setOffline] = useState(false);
  const [configFault, setConfigFault] = useState<string>();
  useNews(["ready", "offline"], (_detail, topic) => setOffline(topic === "offline"));
  useNews(["config"], (detail) => setConfigFault((detail as { message?: string }).message));
  return (
    <>
      {isOffline && (
        <Note tone="bad">
          {sentence(
            "The gateway has stopped or can't be reached, so this page may be out of date. Start it with {command}; the page then reconnects by itself.",
            { command: <Literal text="skillmoat gateway" /> },
          )}
        </Note>
      )}
      {configFault && (
        <Note tone="warn">{t("The config edit is not in force: {reason}", { reason: translated(configFault) })}</Note>
      )}
    </>
  );
}

/** The gateway's notices about this page's calls. */
function Notices(): JSX.Element {
  const [notices, setNotices] = useState<string[]>([]);
  useNews(["notice"], (message) => setNotices((shown) => [...new Set([...shown, String(message)])].slice(-MAX_NOTICES)));
  const texts = notices.map((text) => pageText(text)).filter(Boolean);
  return (
    <>
      {texts.map((text) => (
        <Note key={text} tone="warn">
          {text}
        </Note>
      ))}
    </>
  );
}

/** The console of a person who is logged in. */
export function App(): JSX.Element {
  const waiting = useLoaded(loadWaiting, ["approvals", "proposals"]);
  const machine = useLoaded(loadMachine, ["config", "sessions"]);
  const main = useRef<HTMLElement>(null);
  const count = waiting.data?.length ?? 0;
  const { page, subject } = currentRoute();

  // Open the event stream only after the first load: it makes the gateway watch every skill folder, which would delay that load.
  const hasStarted = (machine.data ?? machine.fault) !== undefined;
  useEffect(() => (hasStarted ? followEvents() : undefined), [hasStarted]);
  useNotifications(waiting.data);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, subject]);
  useEffect(() => {
    document.title = count > 0 ? `(${count}) skillmoat` : "skillmoat";
  }, [count]);

  return (
    <>
      <Bar tabs={<Tabs waiting={count} />} menu={<Menu />} />
      <main ref={main} tabIndex={-1}>
        <ProblemBanners />
        <Notices key={`${page} ${subject}`} />
        <Await loaded={machine}>
          {(data) => (
            <MachineContext.Provider value={data}>
              <CurrentPage waiting={waiting} />
            </MachineContext.Provider>
          )}
        </Await>
      </main>
    </>
  );
}
