// The view for each kind of request: a one-sentence headline, the risks, the buttons, and then the details.

import type { ComponentChildren, JSX } from "preact";
import { isWrappedSession } from "../../src/core/context/wrapped-session.js";
import type { CommandDetails } from "../../src/guard/exec/command-request.js";
import type { HostDetails } from "../../src/guard/network/host-request.js";
import type { DraftDetails } from "../../src/runs/drafts/requests.js";
import type { PathDetails, PlanDetails } from "../../src/runs/typed/requests.js";
import type { PackagesDetails } from "../../src/supply/environments/packages-request.js";
import { call } from "../api.js";
import { countsText } from "../drafts/risks.js";
import { useLoaded } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Await, Note } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { actorText, Facts, Literal, Paths, SkillLink } from "../parts/values.js";
import { PackageList, PackageRisks } from "../skills/packages.js";
import { listOf, sentence, t, translatedMessage } from "../texts.js";
import { DraftBody, PlanBody } from "./change-views.js";
import type { Answering, BodyProps, Request } from "./waiting.js";

interface View {
  headline: ComponentChildren;
  Body(props: BodyProps): ComponentChildren;
  /** The run that an approval applies. */
  runId?: string;
}

/** `always` describes what "always allow" would permit, if that choice is offered. */
function AllowButtons({ action, answer, buttons, always }: Answering & { always?: ComponentChildren }): JSX.Element {
  return (
    <>
      {buttons(
        <>
          <Button action={action} kind="primary" label={t("Allow once")} work={() => answer("allow-once")} />
          {always && <Button action={action} label={t("Always allow")} work={() => answer("allow-always")} />}
        </>,
      )}
      {always && <p class="faint">{always}</p>}
    </>
  );
}

function alwaysForCommand({ remember }: CommandDetails): ComponentChildren {
  if (remember.length === 0) return undefined;
  const rules = remember.map(({ pattern, argPattern }) =>
    t(argPattern ? "{program} with these arguments" : "{program} with any arguments", { program: pattern }),
  );
  return t("Always: {rules}.", { rules: listOf(rules) });
}

function CommandBody({ request, ...answering }: BodyProps): JSX.Element {
  const details = request.details as CommandDetails;
  const { command = request.summary, leavesSandbox, skill, variables, reason, texts, files } = details;
  const bound = (
    <ShowMore items={files} first={5} step={100}>
      {({ realPath }) => (
        <p key={realPath}>
          <Paths paths={[realPath]} />
        </p>
      )}
    </ShowMore>
  );
  return (
    <>
      <pre class="command">{command}</pre>
      {leavesSandbox && <Note tone="bad">{t("It asks to leave its sandbox, and would reach all your files.")}</Note>}
      {variables.length > 0 && <Note tone="warn">{t("It would be given: {names}.", { names: listOf(variables) })}</Note>}
      <AllowButtons {...answering} always={alwaysForCommand(details)} />
      <Facts
        facts={[
          ["Why it asks", translatedMessage(reason, texts?.reason)],
          ["Skill", skill && <SkillLink name={skill} agent={request.agent} />],
          ["Only while these are unchanged", files.length > 0 && bound],
        ]}
      />
    </>
  );
}

function PathBody({ request, ...answering }: BodyProps): JSX.Element {
  const { skill } = request.details as Partial<PathDetails>;
  const always = skill
    ? t("Always: any agent may show this to {skill} without asking.", { skill })
    : t("Once holds for this session. Always: agent {agent} may use it in every session.", { agent: request.agent });
  const includesRepository = request.summary.includes("(with its repository, ");
  return (
    <>
      <Note tone="warn">{t("Everything in it can then be read, and so reach the agent's model.")}</Note>
      {includesRepository && <Note tone="warn">{t("It is a git worktree, so its repository can be read too.")}</Note>}
      <AllowButtons {...answering} always={always} />
      {includesRepository && <pre>{request.summary}</pre>}
    </>
  );
}

function HostBody({ request, ...answering }: BodyProps): JSX.Element {
  const { host, skill, command, earlierHosts = [] } = request.details as HostDetails;
  const always = skill
    ? t("Always: {skill} may reach {host}.", { skill, host })
    : t("Always: commands of agent {agent} that name no skill may reach {host}.", { agent: request.agent, host });
  return (
    <>
      <Note tone="warn">
        {t("The command could send that host any file that it can read. So far the connection was blocked.")}
      </Note>
      <AllowButtons {...answering} always={always} />
      <Facts
        facts={[
          ["Command", command && <pre key="command">{command}</pre>],
          ["Also reaches", earlierHosts.length > 0 && <Literal text={earlierHosts.join(", ")} />],
          ["Skill", skill && <SkillLink name={skill} agent={request.agent} />],
        ]}
      />
    </>
  );
}

function PackagesBody({ request, ...answering }: BodyProps): JSX.Element {
  const { packages } = request.details as PackagesDetails;
  return (
    <>
      <PackageRisks packages={packages.filter(({ isNew }) => isNew)} />
      <AllowButtons {...answering} />
      <PackageList packages={packages} />
    </>
  );
}

/** The fallback for a kind of request that has no view of its own. It shows the same description as the terminal. */
function DescribedBody({ request: { id }, ...answering }: BodyProps): ComponentChildren {
  const shown = useLoaded(() => call("approvals/show", { id }), [], id);
  return (
    <Await loaded={shown}>
      {({ description, texts }) => (
        <>
          <pre>{translatedMessage(description, texts?.description)}</pre>
          <AllowButtons {...answering} />
        </>
      )}
    </Await>
  );
}

function planView(who: string, { skill, roots, stepCount, runId }: PlanDetails): View {
  const values = { who, skill: <Literal text={skill} />, folder: <Paths paths={roots} />, n: stepCount };
  let headline = sentence("{who} wants {skill} to make its own changes. What it does may not be undoable.", values);
  if (stepCount !== null)
    headline = sentence("{who} wants {skill} to rearrange {n|file|files} in {folder}. You can undo it.", values);
  else if (roots.length > 0)
    headline = sentence("{who} wants {skill} to make its own changes in {folder}. Undo may be incomplete.", values);
  return { headline, Body: PlanBody, runId };
}

export function viewOf({ kind, requester, agent, session, details }: Request): View {
  // `wrap` runs with the operator's authority, but what happens inside it is the agent's doing.
  const isOperators = requester === "operator" && !isWrappedSession(session);
  const who = isOperators ? t("Your terminal or console") : actorText(`agent:${agent}`);
  if (kind === "plan") return planView(who, details as PlanDetails);
  if (kind === "draft") {
    const { runId, review } = details as DraftDetails;
    const values = { who, folder: <Paths paths={review.folders} />, changes: countsText(review.counts) };
    return { headline: sentence("{who} wants to change {folder}: {changes}. You can undo it.", values), Body: DraftBody, runId };
  }
  if (kind === "command") {
    const { cwd, where } = details as CommandDetails;
    const text =
      where === "host"
        ? "{who} wants to run a command on this machine, in {folder}. It can't be undone."
        : "{who} wants to run a command in the sandbox, in {folder}. What it changes outside a draft can't be undone.";
    return { headline: sentence(text, { who, folder: <Paths paths={[cwd]} /> }), Body: CommandBody };
  }
  if (kind === "path") {
    const { skill, paths } = details as PathDetails;
    const text = skill
      ? "{who} wants {skill} to read {folder}. Nothing there changes without another yes."
      : "{who} wants to read {folder} and work on a draft of it. Nothing there changes without another yes.";
    return {
      headline: sentence(text, { who, skill: <Literal text={skill} />, folder: <Paths paths={paths} /> }),
      Body: PathBody,
    };
  }
  if (kind === "host") {
    const { host, skill } = details as HostDetails;
    const text = skill
      ? "{who} wants {skill} to connect to {host}. What is sent can't be taken back."
      : "{who} wants to connect to {host}. What is sent can't be taken back.";
    return { headline: sentence(text, { who, skill: <Literal text={skill} />, host: <Literal text={host} /> }), Body: HostBody };
  }
  if (kind === "packages") {
    const { skill, packages } = details as PackagesDetails;
    const values = { who, skill: <Literal text={skill} />, n: packages.filter(({ isNew }) => isNew).length };
    const text = "{who} wants to install {n|package|packages} for {skill}. They stay in that skill's own environment.";
    return { headline: sentence(text, values), Body: PackagesBody };
  }
  const text = kind === "download" ? "{who} wants to download a program for a skill." : "{who} asks for an approval.";
  return { headline: sentence(text, { who }), Body: DescribedBody };
}
