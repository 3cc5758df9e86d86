// The network of a command or typed skill: the hosts that it may reach, and requests for those that were blocked.

import { covers, isAddress, splitHost } from "../../core/base/host-patterns.js";
import type { Context } from "../../core/context/context.js";
import { notePermissionUse, permissionId } from "../audit/permission-use.js";
import { findBackend } from "../sandbox/backends/backends.js";
import type { SandboxedCommand, SandboxProfile } from "../sandbox/profile/profile.js";
import type { SandboxResult } from "../sandbox/run.js";
import { type AllowedHost, hostOwner, listAllowedHosts } from "../secrets/allowed-hosts.js";
import type { Redactor } from "../secrets/redactor.js";
import type { GuardedKey } from "../secrets/skill-access.js";
import { ConnectionLog } from "./connection-log.js";
import { askForHost, type RequestingCommand, takeAnswers } from "./host-request.js";
import { type Connection, fixedAddresses, type NetworkPolicy, ownServers } from "./policy.js";
import type { BlockedHost, NetworkReport } from "./report.js";
import { type RunSandboxed, withProxy } from "./with-proxy.js";

const KEEP_UP_MS = 500;
/**
 * Approving a host does not send it the key. It gets the placeholder, and this note explains the "bad key" error that follows.
 */
const NO_KEY_NOTE = "A yes sends it no key. If it needs one, the operator must also name it in `secrets set --allow-host`.";

export interface CommandNetwork {
  asker: RequestingCommand;
  /** Typed by the operator for this command alone. */
  typedHosts: readonly string[];
  /** Taken from the operator's own settings for this command, so they may lie at private addresses. */
  configuredHosts?: readonly string[];
  keys: readonly GuardedKey[];
  redactor: Redactor;
  /** For a wrapped agent. It runs for hours, so host requests are filed, and their answers applied, while it is still running. */
  service?: NetworkPolicy["service"];
}

export function hostPermissionId({ agent, skill, folder, host }: AllowedHost): string {
  return permissionId("host", agent, skill, folder, host);
}

function noteUse(context: Context, standing: readonly AllowedHost[], reached: ReadonlySet<string>): void {
  const destinations = [...reached].map(splitHost).flatMap(({ name, ports }) => ports.map((port) => ({ name, port })));
  for (const allowed of standing) {
    if (destinations.some((each) => covers(allowed.host, each))) notePermissionUse(context, hostPermissionId(allowed));
  }
}

/** A sandbox with direct network access runs without the proxy, so its result has no network report. */
export async function runWithNetwork(
  context: Context,
  network: CommandNetwork,
  profile: SandboxProfile,
  command: SandboxedCommand,
  run: RunSandboxed,
): Promise<SandboxResult & { network?: NetworkReport }> {
  const admitsAll = profile.network === "all";
  if (admitsAll && !findBackend(profile.backend)?.isRemote) return run(profile, command);
  const { asker, typedHosts, configuredHosts = [], keys, redactor, service } = network;
  const answers = await takeAnswers(context, asker);
  const standingNow = (): AllowedHost[] => listAllowedHosts(context.store, hostOwner(context.agentId, asker.skill));
  const hostsWith = (standing: readonly AllowedHost[]): string[] => [
    ...standing.map(({ host }) => host),
    ...typedHosts,
    ...configuredHosts,
    ...answers.allowed,
  ];
  const standing = standingNow();
  const hosts = hostsWith(standing);
  const mayAsk = context.config.network?.askForHosts !== false;
  if (!mayAsk && !admitsAll && service === undefined && hosts.length === 0) return run(profile, command);

  const typed = [...standing.flatMap(({ host, typed: isTyped }) => (isTyped ? [host] : [])), ...typedHosts];
  const policy: NetworkPolicy = {
    hosts,
    admitsAll,
    service,
    privateHosts: [...typed.filter((host) => isAddress(splitHost(host).name)), ...configuredHosts, ...ownServers(context)],
    fixedAddresses: fixedAddresses(context),
    keys,
  };
  const log = new ConnectionLog(context, asker.skill?.name, redactor);
  const keepUp = async (): Promise<void> => {
    const { allowed, denied } = await takeAnswers(context, asker);
    answers.allowed.push(...allowed);
    answers.denied.push(...denied);
    policy.hosts = hostsWith(standingNow());
    for (const { host, outcome } of log.unmade.values()) {
      if (outcome !== "unlisted" || answers.denied.includes(host)) continue;
      if (policy.hosts.includes(host)) log.unmade.delete(host);
      else if (mayAsk) askForHost(context, asker, host, []);
    }
  };
  // If the database is busy, the next tick tries again.
  const timer = service && setInterval(() => keepUp().catch(() => undefined), KEEP_UP_MS);
  const result = await withProxy(context, { profile, command, policy, log }, run).finally(() => clearInterval(timer));
  noteUse(context, standing, log.reached);

  const blockedHost = ({ host, outcome, reason = "" }: Connection): BlockedHost => {
    if (answers.denied.includes(host)) return { host, approvalId: null, reason: `The operator denied ${host}.` };
    const approvalId = outcome === "unlisted" && mayAsk ? askForHost(context, asker, host, answers.allowed) : undefined;
    const note = approvalId !== undefined && keys.length > 0 ? ` ${NO_KEY_NOTE}` : "";
    return { host, approvalId: approvalId ?? null, reason: reason + note };
  };
  return { ...result, network: log.report(blockedHost) };
}
