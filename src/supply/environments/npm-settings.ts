// The person's own settings for reaching an npm registry. Nothing else of their .npmrc is used.

import fs from "node:fs";
import path from "node:path";
import { LOOPBACK } from "../../core/base/host-patterns.js";
import type { ToolProxy } from "../../core/base/outbound-proxy.js";
import { resolveUserPath } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import type { Machine } from "../../core/config/machine.js";
import { certificatesIn } from "../../guard/network/trust.js";
import {
  type BuildContext,
  connectionAccess,
  copyCertificate,
  credentialsIn,
  type IndexAccess,
  onlineDir,
  runStep,
} from "./build-steps.js";

const MAX_SETTINGS_BYTES = 1024 * 1024;
const USED_KEY =
  /^(?:(?:@[\w.-]+:)?registry|\/\/[^\s=$]+:(?:_authToken|_auth|_password|username|certfile|keyfile)|(?:https-|no)?proxy|ca(?:\[\]|file)?|cert|key|strict-ssl|before|min-release-age|replace-registry-host|fetch-[a-z-]+)$/;
const SECRET_KEY = /(?::_\w+|^key)$/;

/** The settings of an .npmrc in order, with `${NAME}` filled in. */
export function parseNpmrc(text: string, env: Machine["env"]): [key: string, value: string][] {
  const fill = (written: string): string => written.replace(/\$\{(\w+)\??\}/g, (_whole, name: string) => env[name] ?? "");
  return text.split(/\r\n?|\n/).flatMap((line): [string, string][] => {
    const separator = line.indexOf("=");
    if (separator < 1 || /^\s*[#;]/.test(line)) return [];
    const written = line.slice(separator + 1).trim();
    const quoted = /^(["'])(.*)\1$/.exec(written)?.[2];
    const value = quoted?.replaceAll("\\n", "\n") ?? written.replace(/[#;].*/, "").trim();
    const key = fill(line.slice(0, separator).trim());
    return [[key.startsWith("//") ? key : key.toLowerCase(), fill(value)]];
  });
}

function npmSettings({ env, homeDir }: Machine, nodePrefix: string): Map<string, string> {
  const variables = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    const key = /^npm_config_(.+)/i.exec(name)?.[1];
    if (!key || !value) return [];
    return [[key.startsWith("//") ? key : key.replace(/(?!^)_/g, "-").toLowerCase(), value]];
  });
  const read = (file: string): [string, string][] =>
    parseNpmrc(readTextIfPresent(resolveUserPath(file, homeDir, homeDir), MAX_SETTINGS_BYTES) ?? "", env);
  const personal = [...read(new Map(variables).get("userconfig") ?? "~/.npmrc"), ...variables];
  const chosen = new Map(personal);
  const globalFile = chosen.get("globalconfig") ?? path.join(chosen.get("prefix") ?? nodePrefix, "etc", "npmrc");
  const all = [...read("/etc/npmrc"), ...read(globalFile), ...personal].filter(([key]) => USED_KEY.test(key));
  const authorities = all.filter(([key]) => key === "ca[]").map(([, value]) => value);
  const settings = new Map(all.filter(([key]) => key !== "ca[]"));
  if (authorities.length > 0) settings.set("ca", authorities.join("\n"));
  return settings;
}

/** The .npmrc that npm gets names only variables, so no credential is written to disk. */
export function npmAccess(buildContext: BuildContext, nodePrefix: string): IndexAccess {
  const { env, folders, secrets } = connectionAccess(buildContext);
  const lines: string[] = [];
  const settings = npmSettings(buildContext.context.machine, nodePrefix);
  for (const [key, written] of settings) {
    // Leave out proxy settings: npm must use the sandbox's proxy, which forwards through the user's.
    if (key.endsWith("proxy")) continue;
    const value = key.endsWith("file") ? copyCertificate(buildContext, written) : written;
    if (!value) continue;
    const variable = `SKILLMOAT_NPM_${lines.length}`;
    // npm parses booleans and numbers before it fills in variables, so those are written as they are.
    const isPlain = !SECRET_KEY.test(key) && !key.startsWith("//") && /^(?:true|false|null|\d+)$/.test(value);
    lines.push(isPlain ? `${key}=${value}` : `${key}=\${${variable}}`);
    env[variable] = value;
    if (SECRET_KEY.test(key)) secrets.push(value);
    else secrets.push(...credentialsIn([value]));
  }
  const indexes = [...settings].flatMap(([key, value]) => (key.endsWith("registry") ? [value] : []));
  // Through a proxy, npm checks an IP address's certificate against "localhost". So an index on loopback bypasses the proxy. That
  // works because the sandbox's loopback is forwarded to this machine's.
  if (indexes.some((address) => address.startsWith(`https://${LOOPBACK}`))) lines.push(`noproxy=${LOOPBACK}`);
  env.npm_config_userconfig = path.join(onlineDir(buildContext), "npmrc");
  fs.writeFileSync(env.npm_config_userconfig, `${lines.join("\n")}\n`);
  const proxy = proxyOf(settings, buildContext.context.machine);
  const authorities = [settings.get("ca"), ...certificatesIn(copyCertificate(buildContext, settings.get("cafile")))].join("\n");
  const samplePages = async (): Promise<string[]> => {
    const registry = settings.get("registry") ?? (await defaultRegistry(buildContext));
    return [`${registry.replace(/\/$/, "")}/npm`];
  };
  return {
    env,
    folders,
    secrets: [...secrets, ...credentialsIn([proxy?.address ?? ""])],
    indexes,
    samplePages,
    proxy,
    authorities,
  };
}

function proxyOf(settings: ReadonlyMap<string, string>, { env }: Machine): ToolProxy | undefined {
  const address = [settings.get("https-proxy"), settings.get("proxy")].find((value) => value && !/^(null|false)$/.test(value));
  return address ? { address, exceptions: settings.get("noproxy") || env.no_proxy || env.NO_PROXY } : undefined;
}

async function defaultRegistry(buildContext: BuildContext): Promise<string> {
  const output = await runStep(buildContext, { purpose: "find npm's registry", argv: ["npm", "config", "get", "registry"] });
  return output.trim();
}
