// Runs the steps of one set-up in the sandbox.

import fs from "node:fs";
import path from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { failure, refusal, type SkillmoatError } from "../../core/base/errors.js";
import { hostsOfUrls, parseHosts } from "../../core/base/host-patterns.js";
import type { ToolProxy } from "../../core/base/outbound-proxy.js";
import { isInside, realPathOf, resolveUserPath, statOf } from "../../core/base/paths.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import { outcomeUnknown } from "../../guard/exec/execution.js";
import type { BuildStepRequest, ExecResult } from "../../guard/exec/request.js";
import { trustBundle } from "../../guard/network/trust.js";
import type { Declared } from "../../skills/format/declared-packages.js";
import type { PackageSpecs } from "../../skills/format/package-specs.js";
import type { Skill } from "../../skills/format/skill.js";
import type { EnvironmentRecord } from "../../skills/loading/environments.js";
import type { LockedEnvironment } from "../install/lockfile.js";
import { hostsBehind } from "./index-hosts.js";

const MAX_CERTIFICATE_BYTES = 8 * 1024 * 1024;
const SHOWN_OUTPUT_LENGTH = 1500;
const CERTIFICATE_VARIABLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "SSL_CLIENT_CERT"];

/** The settings and credentials for reaching the user's package index. A step that runs package code never gets them. */
export interface ConnectionAccess {
  env: Record<string, string>;
  /** Local folders of packages or certificates. */
  folders: string[];
  secrets: string[];
}

export interface IndexAccess extends ConnectionAccess {
  /** The addresses of the indexes that the person configured. */
  indexes: string[];
  /** For each index, including the tool's default one, the URL of a page that links to package files. */
  samplePages(): Promise<string[]>;
  /** The tool's own proxy setting. */
  proxy: ToolProxy | undefined;
  /** The CA certificates that the tool's own settings trust, in PEM. */
  authorities: string;
}

export interface Step {
  purpose: string;
  argv: readonly string[];
  env?: Record<string, string>;
  readOnly?: readonly string[];
  writable?: readonly string[];
  /** Default: the step's temporary folder. */
  cwd?: string;
  /** If set, the step can reach the package indexes. Otherwise it has no network. */
  access?: IndexAccess;
}

export interface BuildContext {
  context: Context;
  skill: Skill;
  /** Removed when the set-up ends. */
  scratch: string;
}

/** The folder for the caches and settings of steps with network access. A step that runs package code can't read or change it. */
export function onlineDir({ scratch }: BuildContext): string {
  return makeFolder(path.join(scratch, "online"));
}

export function makeFolder(folder: string): string {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function indexesOf(context: Context, { indexes, samplePages, proxy, authorities }: IndexAccess): BuildStepRequest["indexes"] {
  const findMoreHosts = async (): Promise<string[]> => {
    const connection = { proxy, authorities: trustBundle(context, undefined) + authorities };
    const pages = await samplePages();
    return (await Promise.all(pages.map((page) => hostsBehind(page, connection)))).flat();
  };
  const hosts = [...hostsOfUrls(indexes), ...parseHosts(context.config.network?.indexHosts)];
  return { hosts, findMoreHosts, outboundProxy: proxy };
}

export async function tryStep(buildContext: BuildContext, step: Step): Promise<ExecResult> {
  const { context, skill } = buildContext;
  const { purpose, argv, access, readOnly = [], writable = [] } = step;
  const temp = access ? onlineDir(buildContext) : fs.mkdtempSync(path.join(buildContext.scratch, "offline-"));
  const result = await execute(context, {
    kind: "build-step",
    skill: skill.name,
    purpose,
    argv,
    env: { HOME: temp, TMPDIR: temp, ...access?.env, ...step.env },
    secrets: access?.secrets ?? [],
    indexes: access && indexesOf(context, access),
    readOnly: [...readOnly, ...(access?.folders ?? [])],
    writable: [temp, ...writable],
    cwd: step.cwd ?? temp,
  });
  if (result.status === "unknown") throw outcomeUnknown(result);
  if (result.status !== "ran") throw refusal("sandbox_unavailable", result.reason, result.hint ?? "Run `skillmoat doctor`.");
  if (context.signal?.aborted) throw failure("cancelled", "The set-up was cancelled.", "Ask for it again.");
  return result;
}

export function stepFailure({ skill }: BuildContext, purpose: string, result: ExecResult, hint: string): SkillmoatError {
  const output = result.timedOut ? result.reason : (result.stderr.trim() || result.stdout.trim()).slice(-SHOWN_OUTPUT_LENGTH);
  return failure(
    "environment_failed",
    `Could not ${purpose} for ${skill.name}:\n${output}`,
    `${result.hint ?? hint} Its environment is as it was.`,
  );
}

export const FETCH_HINT = "Check the names and versions, and that your own pip or npm reaches its index.";
export const BUILD_HINT =
  "Build steps have no network and none of your files. Name a version that comes ready-built, or install the compiler that it needs.";

/** The step's output. Throws where it fails. */
export async function runStep(buildContext: BuildContext, step: Step): Promise<string> {
  const result = await tryStep(buildContext, step);
  if (result.exitCode === 0) return result.stdout;
  throw stepFailure(buildContext, step.purpose, result, step.access ? FETCH_HINT : BUILD_HINT);
}

/** A copy of a certificate file that the sandbox can read. A setting that names no file is passed over. */
export function copyCertificate(buildContext: BuildContext, named: string | undefined): string | undefined {
  const { homeDir } = buildContext.context.machine;
  const file = named && resolveUserPath(named, homeDir, homeDir);
  if (!file || !statOf(file)?.isFile()) return undefined;
  const copy = path.join(fs.mkdtempSync(path.join(onlineDir(buildContext), "certificate-")), path.basename(file));
  fs.writeFileSync(copy, readBytes(file, MAX_CERTIFICATE_BYTES), { mode: 0o600 });
  return copy;
}

/** The `user:password` part of each address, both percent-encoded and decoded. */
export function credentialsIn(texts: readonly string[]): string[] {
  const userInfos = texts.flatMap((text) => [...text.matchAll(/\/\/([^/\s]+)@/g)].map(([, userInfo = ""]) => userInfo));
  const secrets = userInfos.map((userInfo) => userInfo.replace(/^[^:]*:(?=.)/, ""));
  return [...secrets, ...secrets.map(percentDecode)];
}

/** Passes on the user's certificate variables. They come from the process's environment, never from a project's `.env` file. */
export function connectionAccess(buildContext: BuildContext): ConnectionAccess {
  const own = buildContext.context.machine.env;
  const env: Record<string, string> = {};
  for (const name of CERTIFICATE_VARIABLES) {
    const copy = copyCertificate(buildContext, own[name]);
    if (copy) env[name] = copy;
  }
  const folders: string[] = [];
  if (own.SSL_CERT_DIR && statOf(own.SSL_CERT_DIR)?.isDirectory()) {
    env.SSL_CERT_DIR = realPathOf(own.SSL_CERT_DIR);
    // The proxy gives the sandbox the system's certificates.
    if (!isInside("/etc", env.SSL_CERT_DIR)) folders.push(env.SSL_CERT_DIR);
  }
  return { env, folders, secrets: [] };
}

export interface SetupRequest extends Partial<PackageSpecs> {
  /** Discards the packages that earlier requests added, and every locked version. */
  reset?: boolean | undefined;
  /** Restores exactly what a lockfile pins. */
  locked?: LockedEnvironment | undefined;
  /** The operator's approval, given in advance. */
  yes?: boolean | undefined;
  waitSeconds?: number | undefined;
  /** Resolves the packages, but doesn't ask for approval or build. */
  dryRun?: boolean | undefined;
}

/** One set-up of a skill's environment. The lock on `folder` is held throughout. */
export interface SetupTask extends BuildContext {
  target: string;
  folder: string;
  declared: Declared;
  request: SetupRequest;
  /** The record of the last good build, even if its Python interpreter no longer exists. */
  record: EnvironmentRecord | undefined;
}
