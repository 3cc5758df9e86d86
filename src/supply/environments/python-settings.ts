// The person's own settings for pip and uv, read on the machine and passed to either tool as variables.

import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse as parseToml } from "smol-toml";
import { invalid } from "../../core/base/errors.js";
import { isInside, realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";
import type { Machine } from "../../core/config/machine.js";
import { certificatesIn } from "../../guard/network/trust.js";
import {
  type BuildContext,
  connectionAccess,
  copyCertificate,
  credentialsIn,
  type IndexAccess,
  runStep,
  type Step,
} from "./build-steps.js";

/** Keyed by pip's option names. The items of a list are separated by white space. */
type Settings = Record<string, string | undefined>;

const MAX_SETTINGS_BYTES = 1024 * 1024;
const DEFAULT_INDEX = /\((?:by\s+)?default:?\s+<?(https:[^\s>)]+simple)/;
const UV_ONLY = ["index-strategy", "exclude-newer", "prerelease", "native-tls", "system-certs"];

const wordsOf = (list: string | undefined): string[] => list?.match(/\S+/g) ?? [];
const variableOf = (prefix: string, key: string): string => `${prefix}_${key.toUpperCase().replace(/[^A-Z\d]/g, "_")}`;
const configHome = ({ env, homeDir }: Machine): string => env.XDG_CONFIG_HOME || path.join(homeDir, ".config");
const systemConfigDirs = ({ env }: Machine): string[] => [...(env.XDG_CONFIG_DIRS || "/etc/xdg").split(":"), "/etc"];

function pipKey(written: string): string {
  const key = written.toLowerCase().replaceAll("_", "-").replace(/^--/, "");
  return key === "default-timeout" ? "timeout" : key;
}

/** The `global` and `install` sections of a pip.conf, where an indented line continues a value. */
export function parsePipConfig(text: string): Settings {
  const sections = new Map<string, Settings>();
  let section: Settings = {};
  let last: { key: string; indent: number } | undefined;
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/(?:^|\s)[#;].*/, ""));
  for (const line of lines.filter((each) => each.trim() !== "")) {
    const indent = line.search(/\S/);
    const heading = /^\s*\[(.+)\]/.exec(line)?.[1];
    const separator = line.search(/[=:]/);
    if (last !== undefined && indent > last.indent) section[last.key] += ` ${line.trim()}`;
    else if (heading !== undefined) {
      section = sections.get(heading) ?? {};
      sections.set(heading, section);
      last = undefined;
    } else if (separator > 0) {
      last = { key: pipKey(line.slice(0, separator).trim()), indent };
      section[last.key] = line
        .slice(separator + 1)
        .trim()
        .replace(/^(["'])(.*)\1$/, "$2");
    }
  }
  return { ...sections.get("global"), ...sections.get("install") };
}

/** Lowest precedence first. */
function pipFiles(machine: Machine, pythonPrefix: string): Settings[] {
  const named = machine.env.PIP_CONFIG_FILE;
  if (named === "/dev/null") return [];
  const system = [...systemConfigDirs(machine).map((folder) => `${folder}/pip`), "/etc", "/Library/Application Support/pip"];
  const personal = [
    `${machine.homeDir}/.pip`,
    `${machine.homeDir}/Library/Application Support/pip`,
    `${configHome(machine)}/pip`,
  ];
  // pip skips the user's own files when PIP_CONFIG_FILE names one that exists.
  const folders = named && statOf(named) ? system : [...system, ...personal];
  const files = [...folders, pythonPrefix].map((folder) => path.join(folder, "pip.conf"));
  if (named) files.push(named);
  return files.map((file) => parsePipConfig(readTextIfPresent(file, MAX_SETTINGS_BYTES) ?? ""));
}

function pipVariables({ env }: Machine): Settings {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (name.startsWith("PIP_") ? [[pipKey(name.slice(4)), value]] : [])),
  );
}

function withLogin(address: string, user: string | undefined, password: string | undefined): string {
  if (!(user || password) || !/^https?:/.test(address) || !URL.canParse(address)) return address;
  const url = new URL(address);
  if (url.password !== "") return address;
  url.username ||= encodeURIComponent(user ?? "");
  url.password = encodeURIComponent(password ?? "");
  return url.href;
}

/** uv keeps a named index's login in variables of its own. */
function namedIndex({ env }: Machine, name: unknown, address: string): string {
  const prefix = variableOf("UV_INDEX", String(name));
  return withLogin(address, env[`${prefix}_USERNAME`], env[`${prefix}_PASSWORD`]);
}

function uvFile(machine: Machine, file: string): Settings {
  const text = readTextIfPresent(file, MAX_SETTINGS_BYTES) ?? "";
  let document: Record<string, unknown>;
  try {
    document = parseToml(text);
  } catch {
    // The parser's message quotes lines, which may hold a password.
    throw invalid("invalid_config", `${file} is not valid TOML.`, "Mend it; `uv pip list` names the line.");
  }
  const pipSection = isRecord(document.pip) ? document.pip : {};
  const table = { ...document, ...pipSection };
  const list = (...values: unknown[]): string => values.flat().filter(Boolean).join(" ");
  const indexes = [table.index]
    .flat()
    .filter(isRecord)
    .filter((index) => !index.explicit);
  const addresses = (wanted: (index: Record<string, unknown>) => unknown): string[] =>
    indexes.filter(wanted).map((index) => namedIndex(machine, index.name, String(index.url)));
  return {
    ...Object.fromEntries([...UV_ONLY, "no-index"].map((key) => [key, list(table[key])])),
    "index-url": addresses((index) => index.default)[0] ?? list(table["index-url"]),
    "extra-index-url": list(
      addresses((index) => !index.default && index.format !== "flat"),
      table["extra-index-url"],
    ),
    "find-links": list(
      addresses((index) => index.format === "flat"),
      table["find-links"],
    ),
    "trusted-host": list(table["allow-insecure-host"]),
  };
}

function uvFiles(machine: Machine): Settings[] {
  if (isOn(machine.env.UV_NO_CONFIG)) return [];
  const usual = [...systemConfigDirs(machine).reverse(), configHome(machine)].map((folder) => path.join(folder, "uv", "uv.toml"));
  return (machine.env.UV_CONFIG_FILE ? [machine.env.UV_CONFIG_FILE] : usual).map((file) => uvFile(machine, file));
}

function uvVariables(machine: Machine): Settings {
  const { env } = machine;
  const addresses = (list: string | undefined): string[] =>
    wordsOf(list).map((word) => namedIndex(machine, /^([\w-]+)=/.exec(word)?.[1], word.replace(/^[\w-]+=/, "")));
  return {
    ...Object.fromEntries(UV_ONLY.map((key) => [key, env[variableOf("UV", key)]])),
    "index-url": addresses(env.UV_DEFAULT_INDEX)[0] ?? env.UV_INDEX_URL,
    "extra-index-url": [...addresses(env.UV_INDEX), ...wordsOf(env.UV_EXTRA_INDEX_URL)].join(" "),
    "find-links": env.UV_FIND_LINKS?.replaceAll(",", " "),
    "trusted-host": env.UV_INSECURE_HOST,
    timeout: env.UV_HTTP_TIMEOUT,
  };
}

function isOn(value: string | undefined): boolean {
  return /^(?:1|true|yes|on)$/i.test(value ?? "");
}

/** Only the .netrc entry for the index's own host is passed into the sandbox. */
function withNetrcLogin({ env, homeDir }: Machine, address: string): string {
  if (!URL.canParse(address)) return address;
  const text = readTextIfPresent(env.NETRC || path.join(homeDir, ".netrc"), MAX_SETTINGS_BYTES) ?? "";
  const entries = text
    .replace(/^\s*#.*/gm, "")
    .split(/(?:^|\s)(?:machine|default)\s/)
    .map(wordsOf);
  const entry = entries.find(([machine]) => machine === new URL(address).hostname) ?? [];
  const field = (name: string): string | undefined =>
    entry.find((_word, index) => entry[index - 1] === name)?.replace(/^"(.*)"$/, "$1");
  return withLogin(address, field("login"), field("password"));
}

export interface PythonAccess extends IndexAccess {
  /** Passed to uv as `--no-index`, since uv has no variable for it. */
  noIndex: boolean;
}

/**
 * Merges the user's pip and uv settings. Variables override files, and within each kind the settings of `tool` override the other
 * tool's. `help` is a step whose output names the default index.
 */
export function pythonAccess(buildContext: BuildContext, tool: "pip" | "uv", pythonPrefix: string, help: Step): PythonAccess {
  const { machine } = buildContext.context;
  const sources =
    tool === "uv"
      ? [...pipFiles(machine, pythonPrefix), ...uvFiles(machine), pipVariables(machine), uvVariables(machine)]
      : [...uvFiles(machine), ...pipFiles(machine, pythonPrefix), uvVariables(machine), pipVariables(machine)];
  const setting = (key: string): string | undefined => sources.findLast((source) => source[key]?.trim())?.[key]?.trim();
  const { env, folders, secrets } = connectionAccess(buildContext);
  const locate = (address: string): string[] => {
    if (/^https?:/i.test(address)) return [withNetrcLogin(machine, address)];
    const local = realPathOf(
      address.startsWith("file:") ? fileURLToPath(address) : resolveUserPath(address, machine.homeDir, machine.cwd),
    );
    // A relative or careless setting must not show the sandbox the whole home folder.
    if (statOf(local) !== undefined && !isInside(local, realPathOf(machine.homeDir))) folders.push(local);
    return [pathToFileURL(local).href];
  };
  const addresses = (key: string): string[] => wordsOf(setting(key)).flatMap(locate);
  const index = addresses("index-url").join(" ");
  const extraIndexes = addresses("extra-index-url").join(" ");
  // Drop local folders that are not mounted: uv fails on a missing `find-links` folder, while pip ignores it.
  const links = addresses("find-links").filter(
    (address) => !address.startsWith("file:") || folders.includes(fileURLToPath(address)),
  );
  const certificate = copyCertificate(buildContext, setting("cert")) ?? env.REQUESTS_CA_BUNDLE ?? env.SSL_CERT_FILE;
  const clientCertificate = copyCertificate(buildContext, setting("client-cert")) ?? env.SSL_CLIENT_CERT;
  const noIndex = isOn(setting("no-index"));
  const proxyAddress = setting("proxy");
  const variables: Settings = {
    ...Object.fromEntries(UV_ONLY.map((key) => [variableOf("UV", key), setting(key)])),
    PIP_INDEX_URL: index,
    UV_INDEX_URL: index,
    PIP_EXTRA_INDEX_URL: extraIndexes,
    UV_EXTRA_INDEX_URL: extraIndexes,
    PIP_FIND_LINKS: links.join(" "),
    UV_FIND_LINKS: links.join(","),
    PIP_TRUSTED_HOST: setting("trusted-host"),
    UV_INSECURE_HOST: setting("trusted-host"),
    PIP_CERT: certificate,
    SSL_CERT_FILE: certificate,
    PIP_CLIENT_CERT: clientCertificate,
    SSL_CLIENT_CERT: clientCertificate,
    PIP_TIMEOUT: setting("timeout"),
    UV_HTTP_TIMEOUT: setting("timeout")?.replace(/\..*/, ""),
    PIP_RETRIES: setting("retries"),
    PIP_NO_INDEX: noIndex ? "1" : undefined,
  };
  for (const [name, value] of Object.entries(variables)) if (value) env[name] = value;
  const indexes = noIndex ? [] : wordsOf(`${index} ${extraIndexes}`);
  const samplePages = async (): Promise<string[]> => {
    const byDefault = index === "" && !noIndex ? DEFAULT_INDEX.exec(await runStep(buildContext, help))?.[1] : undefined;
    const pages = [...indexes, ...wordsOf(byDefault)].map((address) => `${address.replace(/\/$/, "")}/pip/`);
    return [...pages, ...links];
  };
  const hidden = [...secrets, ...credentialsIn([...Object.values(env), proxyAddress ?? ""])];
  const proxy = proxyAddress ? { address: proxyAddress, exceptions: machine.env.no_proxy ?? machine.env.NO_PROXY } : undefined;
  const authorities = certificatesIn(certificate).join("\n");
  return { env, folders, secrets: hidden, noIndex, indexes: [...indexes, ...links], samplePages, proxy, authorities };
}
