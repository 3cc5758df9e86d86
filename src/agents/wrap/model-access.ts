// The hosts and keys of a wrapped agent's model.

import { invalid } from "../../core/base/errors.js";
import type { Env } from "../../core/base/find-program.js";
import { destinationOf, formatAuthority, LOOPBACK } from "../../core/base/host-patterns.js";
import { msg } from "../../core/base/message.js";
import { isVariableName } from "../../core/base/variable-names.js";
import { type Context, notify } from "../../core/context/context.js";
import { readTypedHosts } from "../../guard/network/typed-hosts.js";
import type { GuardedKey } from "../../guard/secrets/skill-access.js";
import { placeholderFor } from "../../guard/secrets/skill-access.js";
import type { Provider } from "./providers.js";

export interface ModelAccess {
  /** The hosts from the user's own settings, as opposed to those typed with `--key`. */
  configuredHosts: string[];
  typedHosts: string[];
  keys: GuardedKey[];
  /** The variables that hold placeholders. */
  env: Record<string, string>;
}

/** One key may serve several hosts, and has one placeholder for all of them. */
function addKey(access: ModelAccess, value: string, hosts: readonly string[]): string {
  const key = access.keys.find((known) => known.value === value);
  if (key !== undefined) key.hosts = [...key.hosts, ...hosts];
  else access.keys.push({ placeholder: placeholderFor(`model key ${access.keys.length}`), value, hosts });
  return (key ?? (access.keys.at(-1) as GuardedKey)).placeholder;
}

function addProvider(context: Context, access: ModelAccess, { url, variables, keys, isInUse }: Provider, env: Env): void {
  const set = variables.filter((name) => env[name]?.trim());
  const destination = destinationOf(url);
  if (destination === undefined || (!isInUse && set.length + keys.length === 0)) return;
  const host = formatAuthority(destination);
  access.configuredHosts.push(host);
  for (const name of set) access.env[name] = addKey(access, env[name] ?? "", [host]);
  for (const key of keys) addKey(access, key, [host]);
  if (/^http:/i.test(url) && destination.name !== LOOPBACK && set.length + keys.length > 0) {
    notify(context, msg`${host} is called without TLS, so it will get a placeholder and not your key.`);
  }
}

/** `typedKeys` are the values of `--key`. A variable named there gets the host typed with it, and not its provider's. */
export async function modelAccess(
  context: Context,
  providers: readonly Provider[],
  env: Env,
  typedKeys: readonly string[],
): Promise<ModelAccess> {
  const access: ModelAccess = { configuredHosts: [], typedHosts: [], keys: [], env: {} };
  for (const text of typedKeys) {
    const [, name = "", written = ""] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
    const value = isVariableName(name) ? env[name] : undefined;
    // Neither part is quoted, since people put the key itself here.
    const misuse = invalid(
      "invalid_key",
      "--key takes a variable that is set, and the host that it is for.",
      "Write --key GH_TOKEN=api.github.com.",
    );
    if (!value?.trim() || written === value) throw misuse;
    const hosts = await readTypedHosts([written]);
    access.typedHosts.push(...hosts);
    access.env[name] = addKey(access, value, hosts);
  }
  const typedNames = Object.keys(access.env);
  for (const provider of providers) {
    addProvider(
      context,
      access,
      { ...provider, variables: provider.variables.filter((name) => !typedNames.includes(name)) },
      env,
    );
  }
  return access;
}
