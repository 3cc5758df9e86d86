import type * as approvals from "../src/operations/approvals/operations.js";
import type * as audit from "../src/operations/audit/operations.js";
import type * as gateway from "../src/operations/gateway/operations.js";
import type * as install from "../src/operations/install/operations.js";
import type * as nodes from "../src/operations/nodes/operations.js";
import type { RequestOf, ResultOf } from "../src/operations/operation.js";
import type * as runs from "../src/operations/runs/operations.js";
import type * as sessions from "../src/operations/sessions/operations.js";
import type * as skills from "../src/operations/skills/operations.js";
import type * as workshop from "../src/operations/workshop/operations.js";

interface Routes {
  "agents/list": typeof gateway.agentsList;
  "approvals/list": typeof approvals.approvalsList;
  "approvals/resolve": typeof approvals.approvalsResolve;
  "approvals/show": typeof approvals.approvalsShow;
  "audit/list": typeof audit.auditList;
  "audit/usage": typeof audit.auditUsage;
  "audit/verify": typeof audit.auditVerify;
  "nodes/approve": typeof nodes.nodesApprove;
  "nodes/list": typeof nodes.nodesList;
  "nodes/revoke": typeof nodes.nodesRevoke;
  run: typeof runs.run;
  "runs/apply": typeof runs.runsApply;
  "runs/diff": typeof runs.runsDiff;
  "runs/discard": typeof runs.runsDiscard;
  "runs/list": typeof runs.runsList;
  "runs/show": typeof runs.runsShow;
  "runs/undo": typeof runs.runsUndo;
  "sessions/end": typeof sessions.sessionsEnd;
  "sessions/list": typeof sessions.sessionsList;
  "skills/disable": typeof skills.skillsDisable;
  "skills/enable": typeof skills.skillsEnable;
  "skills/info": typeof skills.skillsInfo;
  "skills/install": typeof install.skillsInstall;
  "skills/list": typeof skills.skillsList;
  "skills/search": typeof install.skillsSearch;
  "skills/stage": typeof install.skillsStage;
  "skills/verify": typeof install.skillsVerify;
  "workshop/apply": typeof workshop.workshopApply;
  "workshop/inspect": typeof workshop.workshopInspect;
  "workshop/list": typeof workshop.workshopList;
  "workshop/reject": typeof workshop.workshopReject;
}

export type Answer<Route extends keyof Routes> = ResultOf<Routes[Route]>;

export interface Fault {
  message: string;
  hint?: string;
}

/** In sessionStorage and never in a cookie, so that no other site can make the browser send it. */
const TOKEN_KEY = "skillmoat-token";

/** Announces `login` when the token comes or goes, `notice` with a message, and each topic of the event stream. */
export const news = new EventTarget();

export function announce(topic: string, detail?: unknown): void {
  news.dispatchEvent(new CustomEvent(topic, { detail }));
}

export function isLoggedIn(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

export async function request(route: string, init: RequestInit, token = sessionStorage.getItem(TOKEN_KEY)): Promise<Response> {
  const response = await fetch(`api/v1/${route}`, {
    ...init,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
  });
  if (response.ok) return response;
  if (response.status === 401 && token === sessionStorage.getItem(TOKEN_KEY)) forgetToken();
  throw ((await response.json()) as { error: Fault }).error;
}

export async function call<Route extends keyof Routes>(
  route: Route,
  input: RequestOf<Routes[Route]>,
  agent?: string,
): Promise<Answer<Route>> {
  const response = await request(agent ? `${route}?agent=${encodeURIComponent(agent)}` : route, {
    method: "POST",
    body: JSON.stringify(input),
  });
  const notices = JSON.parse(decodeURIComponent(response.headers.get("skillmoat-notices") ?? "[]")) as string[];
  for (const notice of notices) announce("notice", notice);
  return (await response.json()) as Answer<Route>;
}

export async function logIn(code: string): Promise<void> {
  const { token } = (await (await request("login", { method: "POST" }, code)).json()) as { token: string };
  sessionStorage.setItem(TOKEN_KEY, token);
  announce("login");
}

function forgetToken(): void {
  sessionStorage.removeItem(TOKEN_KEY);
  announce("login");
}

export function logOut(): Promise<unknown> {
  return request("logout", { method: "POST" }).finally(forgetToken);
}
