import type { JSX } from "preact";
import type { CommandDetails } from "../../src/guard/exec/command-request.js";
import type { DraftDetails } from "../../src/runs/drafts/requests.js";
import type { PathDetails, PlanDetails } from "../../src/runs/typed/requests.js";
import { type Answer, call } from "../api.js";
import { DraftReview } from "../draft.js";
import { Literal, PlanFiles } from "../evidence.js";
import { type Loaded, useAction, useLoaded } from "../hooks.js";
import { Await, Badge, Button, Facts, FaultNote, Note, Table, When } from "../parts.js";
import { t } from "../texts.js";
import { ProposalCard } from "./proposal.js";

type Request = Answer<"approvals/list">["pending"][number];

export interface Waiting {
  requests: Request[];
  proposals: Answer<"workshop/list">["proposals"];
}

export async function loadWaiting(): Promise<Waiting> {
  const [{ pending }, { proposals }] = await Promise.all([
    call("approvals/list", {}),
    call("workshop/list", { status: "pending" }),
  ]);
  return { requests: pending, proposals: proposals.toReversed() };
}

function Command({ summary, details }: { summary: string; details: CommandDetails }): JSX.Element {
  const { cwd, where, leavesSandbox, skill, variables, reason, files, remember } = details;
  return (
    <>
      <pre>{summary}</pre>
      {leavesSandbox && <Note tone="warn">{t("It asks to leave its sandbox.")}</Note>}
      <Facts
        facts={[
          ["Runs", t(where === "host" ? "on the host" : "in the sandbox")],
          ["Folder", <Literal key="cwd" text={cwd} />],
          ["Skill", skill],
          ["Variables", variables.join(", ")],
          ["Why", reason],
          [
            "Always would allow",
            remember.map(({ pattern, argPattern }) => (argPattern ? t("% with these arguments", pattern) : pattern)).join(", "),
          ],
        ]}
      />
      <Table
        rows={files}
        columns={[
          ["Bound to", ({ realPath }) => <Literal text={realPath} />],
          ["Fingerprint", ({ fingerprint }) => <Literal text={fingerprint.slice(0, 24)} />],
        ]}
      />
    </>
  );
}

function Plan({ details }: { details: PlanDetails }): JSX.Element {
  const { skill, runId, roots, inputs, effects, destructive, baseDir, skillDigest } = details;
  const run = useLoaded(() => call("runs/show", { id: runId }), [], runId);
  const isSelf = effects === "self";
  return (
    <>
      {destructive && <Note tone="bad">{t("This is destructive: it trashes, deletes or overwrites files.")}</Note>}
      {isSelf && (
        <Note tone="warn">
          {t("This skill makes its own changes. You approve its code, its inputs and the files that it lists.")}
        </Note>
      )}
      <Facts
        facts={[
          ["Skill", skill],
          ["Folder", roots.length > 0 && <Literal text={roots.join(", ")} />],
          ["Inputs", isSelf && <Literal text={JSON.stringify(inputs)} />],
          ["Code", isSelf && <Literal text={`${baseDir} (${skillDigest.slice(0, 12)})`} />],
        ]}
      />
      <Await loaded={run}>{({ result }) => <PlanFiles result={result} paths={roots} />}</Await>
    </>
  );
}

/** A kind without a card of its own, as the terminal shows it. */
function Description({ id }: { id: string }): JSX.Element {
  const shown = useLoaded(() => call("approvals/show", { id }), [], id);
  return <Await loaded={shown}>{({ description }) => <pre>{description}</pre>}</Await>;
}

function Details({ request: { id, kind, summary, details } }: { request: Request }): JSX.Element {
  if (kind === "command") return <Command summary={summary} details={details as CommandDetails} />;
  if (kind === "plan") return <Plan details={details as PlanDetails} />;
  if (kind === "draft") return <DraftReview review={(details as DraftDetails).review} />;
  if (kind !== "path") return <Description id={id} />;
  const { skill, paths } = details as PathDetails;
  return (
    <Facts
      facts={[
        ["Skill", skill],
        ["Would read", <Literal key="paths" text={paths.join(", ")} />],
      ]}
    />
  );
}

function RequestCard({ request, onDone }: { request: Request; onDone(): void }): JSX.Element {
  const { id, kind, agent, createdAt, details } = request;
  const action = useAction();
  const answer = (decision: "allow-once" | "allow-always" | "deny") => (): Promise<void> =>
    call("approvals/resolve", { id, decision }).then(onDone);
  const canRemember = kind === "path" || (kind === "command" && (details as CommandDetails).remember.length > 0);
  return (
    <article class="card">
      <div class="row">
        <Badge id={kind} />
        <h2 class="grow">{t("Agent % asks", agent)}</h2>
        <span class="faint">
          <When at={createdAt} />
        </span>
      </div>
      <Details request={request} />
      <FaultNote fault={action.fault} />
      <div class="row">
        <Button action={action} kind="primary" label="Approve" work={answer("allow-once")} />
        {canRemember && <Button action={action} label="Always allow" work={answer("allow-always")} />}
        <Button action={action} kind="danger" label="Deny" work={answer("deny")} />
      </div>
    </article>
  );
}

/** Oldest first, so that a new arrival never takes the place of the button under the pointer. */
export function Inbox({ waiting }: { waiting: Loaded<Waiting> }): JSX.Element {
  const cardsOf = ({ requests, proposals }: Waiting): JSX.Element[] =>
    [
      ...requests.map(
        (request) => [request.createdAt, <RequestCard key={request.id} request={request} onDone={waiting.reload} />] as const,
      ),
      ...proposals.map(
        (proposal) =>
          [proposal.createdAt, <ProposalCard key={proposal.id} proposal={proposal} onDone={waiting.reload} />] as const,
      ),
    ]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([, card]) => card);
  const orEmpty = (cards: JSX.Element[]): JSX.Element[] | JSX.Element =>
    cards.length > 0 ? (
      cards
    ) : (
      <p class="card empty">{t("Nothing waits for you. Commands, plans and proposals appear here as agents ask.")}</p>
    );
  return (
    <>
      <h1>{t("Inbox")}</h1>
      <Await loaded={waiting}>{(data) => orEmpty(cardsOf(data))}</Await>
    </>
  );
}
