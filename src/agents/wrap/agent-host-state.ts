// Prepares a known agent host for its sandbox: its state without secrets, its variables, and its model's hosts and keys.

import path from "node:path";
import type { Env } from "../../core/base/find-program.js";
import { msg } from "../../core/base/message.js";
import { isInside } from "../../core/base/paths.js";
import { isRecord, mergeDeep } from "../../core/base/records.js";
import { mapAt } from "../../core/config/key-path.js";
import { type Context, notify } from "../../core/context/context.js";
import { AGENT_HOSTS } from "../hosts/agent-hosts.js";
import type { AgentHostName } from "../hosts/names.js";
import { copyHistory } from "./history.js";
import { type ModelAccess, modelAccess } from "./model-access.js";
import { providersOf } from "./providers.js";
import { formatSettings, passedVariables, readSettings, type SettingsFile, WITHHELD, withoutSecrets } from "./settings-files.js";
import type { StateCopy } from "./state-copy.js";
import type { WrapInfo } from "./wrap-info.js";

function variablesIn({ document }: SettingsFile): Env {
  const entries = [["env"], ["env", "vars"]].flatMap((steps) => Object.entries(mapAt(document, steps)));
  return Object.fromEntries(entries.filter(([, value]) => typeof value === "string")) as Env;
}

/** Claude Code's settings override its environment. In other agent hosts, the environment wins. */
function agentHostEnv({ machine }: Context, name: AgentHostName, settings: readonly SettingsFile[]): Env {
  const own: Env = Object.assign({}, ...settings.map(variablesIn));
  return name === "claude-code" ? { ...machine.env, ...own } : { ...own, ...machine.env };
}

/** Drops what the agent host remembers of other projects, and its logins to other servers. */
function neededPart(document: unknown, project: string): unknown {
  if (!isRecord(document)) return document;
  const { mcpOAuth: _logins, ...needed } = document;
  if (isRecord(needed.projects)) {
    const applies = ([folder]: [string, unknown]): boolean => isInside(folder, project);
    needed.projects = Object.fromEntries(Object.entries(needed.projects).filter(applies));
  }
  return needed;
}

export async function copyAgentHostState(
  context: Context,
  name: AgentHostName,
  wrapInfo: WrapInfo,
  copy: StateCopy,
  project: string,
  typedKeys: readonly string[],
): Promise<ModelAccess> {
  const { subscription, history } = wrapInfo;
  const settings = wrapInfo.settings.flatMap(readSettings);
  if (subscription) settings.push(...readSettings(subscription.file));
  for (const [file, answers] of Object.entries(wrapInfo.answers ?? {})) {
    const saved = settings.find((each) => each.file === file);
    if (saved === undefined) settings.push({ file, document: answers });
    else saved.document = mergeDeep(saved.document, answers);
  }
  const env = agentHostEnv(context, name, settings);
  const documents = settings.map(({ document }) => document);
  const access = await modelAccess(context, providersOf(name, env, documents), env, typedKeys);
  const placeholders = new Map(access.keys.map(({ value, placeholder }) => [value, placeholder]));
  const hasModelKey = access.keys.some(({ hosts }) => hosts.some((host) => access.configuredHosts.includes(host)));

  copy.swapKeys(placeholders);
  for (const file of wrapInfo.plain) copy.copy(file);
  if (history) copyHistory(copy, history);
  for (const { file, document: whole } of settings) {
    const document = neededPart(whole, project);
    const cleared = formatSettings({ file, document: withoutSecrets(document, placeholders) });
    const isLogin = file === subscription?.file && cleared.includes(WITHHELD);
    if (!isLogin) copy.write(file, cleared);
    else if (!hasModelKey) {
      copy.write(file, formatSettings({ file, document }));
      access.configuredHosts.push(...subscription.hosts);
      const { title } = AGENT_HOSTS[name];
      notify(
        context,
        msg`warning: ${title} logs in with ${path.basename(file)}, which can't be kept out of the sandbox: the agent can read it. If it is renewed inside, you may have to log in again. An API key stays outside.`,
      );
    }
  }
  return { ...access, env: { ...passedVariables(context.machine.env, wrapInfo.variables), ...wrapInfo.env, ...access.env } };
}
