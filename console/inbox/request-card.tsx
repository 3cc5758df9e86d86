// What all requests share: they wait, are answered here or elsewhere, and then say how it ended.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { FaultNote, Note } from "../parts/notes.js";
import { linkTo } from "../route.js";
import { RunOutcome } from "../runs/outcome.js";
import { sentence, type Text, t } from "../texts.js";
import { Card } from "./card.js";
import { viewOf } from "./request-views.js";
import type { Answering, Request } from "./waiting.js";

const UNANSWERED: Partial<Record<Request["status"], Text>> = {
  expired: "It expired without an answer, and nothing was done. The agent can ask again.",
  withdrawn: "It was withdrawn: what it was about has changed, or was dealt with elsewhere.",
};

interface Ended extends Request {
  remembered?: string[];
}

function Ending({ request, isOwnAnswer }: { request: Ended; isOwnAnswer: boolean }): JSX.Element {
  const { status, decision, remembered } = request;
  if (decision === null) return <Note tone="warn">{t(UNANSWERED[status] ?? "It no longer waits.")}</Note>;
  const elsewhere = !isOwnAnswer && `${t("Answered elsewhere.")} `;
  if (decision === "deny") {
    return (
      <Note tone="faint">
        {elsewhere}
        {t("Denied. Nothing was done.")}
      </Note>
    );
  }
  const link = <a href={linkTo("permissions")}>{t("Permissions")}</a>;
  return (
    <Note tone="good">
      {elsewhere}
      {decision === "allow-always" && remembered?.length !== 0
        ? sentence("Allowed from now on. You can take that back under {link}.", { link })
        : t("Allowed once. It goes ahead when the call is repeated, within 30 minutes.")}
    </Note>
  );
}

export function RequestCard({ request, isOpen, onDone }: { request: Request; isOpen: boolean; onDone(): void }): JSX.Element {
  const { id, kind, createdAt, expiresAt } = request;
  const action = useAction();
  const [answered, setAnswered] = useState<Ended>();
  const isWaiting = answered === undefined && (isOpen || action.isBusy);
  const closed = useLoaded(async () => (isOpen ? null : call("approvals/show", { id })), [], `${isOpen}`);
  const ended = answered ?? closed.data;
  const { headline, runId, Body } = viewOf(request);

  const answering: Answering = {
    action,
    async answer(decision, more): Promise<void> {
      try {
        setAnswered(await call("approvals/resolve", { id, decision, ...more }));
      } finally {
        onDone();
      }
    },
    buttons: (yes: ComponentChildren) => (
      <>
        <FaultNote fault={action.fault} />
        <div class="row">
          {yes}
          <Button action={action} kind="danger" label={t("Deny")} work={() => answering.answer("deny")} />
        </div>
      </>
    ),
  };
  const ending = ended && <Ending request={ended} isOwnAnswer={answered !== undefined} />;
  const unapplied = <Note tone="warn">{t("It was approved, but this run has not been applied.")}</Note>;
  return (
    <Card kind={kind} createdAt={createdAt} expiresAt={isWaiting ? expiresAt : undefined} headline={headline}>
      {isWaiting && <Body request={request} {...answering} />}
      {!isWaiting && kind === "command" && <pre>{request.summary}</pre>}
      {!isWaiting && <FaultNote fault={action.fault ?? closed.fault} />}
      {!isWaiting &&
        (runId === undefined ? ending : <RunOutcome id={runId} unapplied={ended?.status === "spent" ? unapplied : ending} />)}
    </Card>
  );
}
