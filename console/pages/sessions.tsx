import type { JSX } from "preact";
import { type Answer, call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { ConfirmButton } from "../parts/buttons.js";
import { PageHeading, Section } from "../parts/controls.js";
import { Await, Empty, FaultNote } from "../parts/notes.js";
import { currentPageOf, RoutePager } from "../parts/table.js";
import { Literal, When } from "../parts/values.js";
import { currentRoute } from "../route.js";
import { sentence, t } from "../texts.js";

function Row({
  session: { key, agent, usedAt },
  onDone,
}: {
  session: Answer<"sessions/list">["sessions"][number];
  onDone(): void;
}): JSX.Element {
  const action = useAction();
  return (
    <div class="item row" tabIndex={-1}>
      <div class="grow wide">
        <Literal text={key} />
        <p class="meta">
          <span>{t("Agent {agent}", { agent })}</span>
          <span>· {sentence("last used {time}", { time: <When at={usedAt} /> })}</span>
        </p>
        <FaultNote fault={action.fault} />
      </div>
      <ConfirmButton
        action={action}
        kind="danger"
        label={t("End")}
        question={t("End this session? Its next call starts a new one.")}
        work={() => call("sessions/end", { key }, agent).then(onDone)}
      />
    </div>
  );
}

export function Sessions(): JSX.Element {
  const { agent } = currentRoute();
  const loaded = useLoaded(() => call("sessions/list", { ofAgent: agent }), ["sessions"], agent);
  return (
    <>
      <PageHeading title={t("Sessions")} agents="any" />
      <Section>
        <Await loaded={loaded}>
          {({ sessions }) => (
            <>
              {sessions.length === 0 && <Empty>{t("No sessions yet. One starts when an agent connects.")}</Empty>}
              {currentPageOf(sessions).map((session) => (
                <Row key={`${session.agent} ${session.key}`} session={session} onDone={loaded.reload} />
              ))}
              <RoutePager total={sessions.length} />
            </>
          )}
        </Await>
      </Section>
    </>
  );
}
