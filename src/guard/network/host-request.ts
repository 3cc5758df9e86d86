// The approval request for a blocked host.

import { digestOf } from "../../core/base/digest.js";
import { errnoOf } from "../../core/base/errors.js";
import { inertLines, joined, type Message, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { obtainApproval, type RequestKind } from "../approvals/answers.js";
import {
  type ApprovalRequest,
  findOrCreateRequest,
  openRequests,
  type RequestContent,
  spendRequest,
  withdrawRequest,
} from "../approvals/requests.js";
import { allowHost, hostOwner } from "../secrets/allowed-hosts.js";

/** What a host request needs to know about the command that made it. */
export interface RequestingCommand {
  skill: { name: string; baseDir: string } | undefined;
  /** Redacted, for a person. */
  command: string;
  /** Identifies the command, so that its next run finds the answers to its requests. */
  digest: string;
}

export interface HostDetails {
  host: string;
  skill: string | null;
  skillFolder: string | null;
  command: string;
  commandDigest: string;
  /** Hosts that had an `allow-once` in the run that was blocked at this host. The command's next run needs them again. */
  earlierHosts: string[];
}

type HostRequest = ApprovalRequest<HostDetails>;

const MAX_COMMAND_LENGTH = 2000;

export const HOST_REQUEST: RequestKind<HostDetails> = { describe: describeHost, remember: rememberHost };

function describeHost({ agent, details }: HostRequest): Message {
  const { host, skill, command, earlierHosts } = details;
  const lines = [
    skill === null
      ? msg`A command of agent ${agent} wants to connect to ${host}.`
      : msg`The skill ${skill} wants to connect to ${host}.`,
    msg`It could send that host whatever it can read, and that can't be undone.`,
    msg`  command   ${command}`,
  ];
  if (earlierHosts.length > 0) lines.push(msg`  as before ${joined(earlierHosts)}`);
  return inertLines(lines);
}

function rememberHost({ store }: Context, { id, agent, details }: HostRequest): string[] {
  const { host, skill, skillFolder, earlierHosts } = details;
  const owner = hostOwner(agent, skill === null ? undefined : { name: skill, baseDir: skillFolder ?? "" });
  allowHost(store, owner, host, false);
  if (earlierHosts.length === 0) spendRequest(store, id);
  // The host is now allowed for good, so withdraw other commands' pending requests for it.
  for (const other of openRequests<HostDetails>(store, "host", agent)) {
    const isSame = other.details.host === host && other.details.skillFolder === skillFolder;
    if (isSame && other.status === "pending") withdrawRequest(store, other.id);
  }
  return [`${host} for ${skill ?? `agent ${agent}`}`];
}

function requestsOf(context: Context, { digest }: RequestingCommand): HostRequest[] {
  const open = openRequests<HostDetails>(context.store, "host", context.agentId);
  return open.filter(({ details }) => details.commandDigest === digest);
}

/**
 * Uses up the command's `allow-once` answers, and returns the allowed and the denied hosts. If a person is present, they are
 * first asked about the requests still pending from the command's last run.
 */
export async function takeAnswers(context: Context, asker: RequestingCommand): Promise<{ allowed: string[]; denied: string[] }> {
  const answers = { allowed: [] as string[], denied: [] as string[] };
  for (const open of requestsOf(context, asker)) {
    const { request, spend } = await obtainApproval(context, HOST_REQUEST, open);
    const { host, earlierHosts } = request.details;
    if (request.status === "denied") {
      answers.denied.push(host);
    } else if (spend()) {
      answers.allowed.push(...earlierHosts);
      if (request.decision === "allow-once") answers.allowed.push(host);
    }
  }
  return answers;
}

/** Returns the request's id, or undefined if too many requests are pending. That is no error, as the command has already run. */
export function askForHost(
  context: Context,
  asker: RequestingCommand,
  host: string,
  earlierHosts: readonly string[],
): string | undefined {
  const { skill, digest } = asker;
  const content: RequestContent<HostDetails> = {
    kind: "host",
    digest: digestOf([digest, host]),
    summary: skill === undefined ? `Connect to ${host}` : `Let ${skill.name} connect to ${host}`,
    details: {
      host,
      skill: skill?.name ?? null,
      skillFolder: skill?.baseDir ?? null,
      command: asker.command.slice(0, MAX_COMMAND_LENGTH),
      commandDigest: digest,
      earlierHosts: [...earlierHosts],
    },
  };
  try {
    return findOrCreateRequest(context, content).id;
  } catch (error) {
    if (errnoOf(error) === "too_many_requests") return undefined;
    throw error;
  }
}
