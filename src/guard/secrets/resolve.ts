import fs from "node:fs";
import path from "node:path";
import { invalid } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { readText } from "../../core/base/read-file.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import { valueAt } from "../../core/config/key-path.js";
import { aliasOf, defaultAlias, providerOf, type SecretProvider } from "../../core/config/secret-providers.js";
import type { SecretRef, SecretSetting } from "../../core/config/value-types.js";
import { referencedVariable } from "../../core/config/variables.js";
import type { Context } from "../../core/context/context.js";
import { storedSecret } from "./stored.js";

export interface ProviderCall {
  argv: string[];
  env: Record<string, string>;
  stdin: string;
  timeoutMs: number;
  maxOutputBytes: number;
}

/** Runs an exec provider. It is passed in, so that the provider takes the same path as every other child process. */
export type ProviderRunner = (call: ProviderCall) => Promise<{ ending: string; exitCode: number; stdout: string }>;

const DEFAULT_MAX_BYTES = 1024 * 1024;
const DEFAULT_TIMEOUT_MS = 5000;
/** The only parts of a provider's error that are safe to show. */
const ERROR_CODES = ["NOT_FOUND", "AMBIGUOUS_DUPLICATE_KEY"];
const BY_HAND = "Run it by hand to see why. Its output is not shown, as it may hold secrets.";
const EXEC_ID = /^[A-Za-z0-9][A-Za-z0-9._:/#-]{0,255}$/;

/** The reference that a setting holds, or undefined if the setting is the secret itself. */
export function referenceIn(setting: SecretSetting): SecretRef | undefined {
  if (typeof setting !== "string") return setting;
  const id = referencedVariable(setting);
  return id === undefined ? undefined : { source: "env", id };
}

/** The value of a secret setting. Throws `secret_unavailable`, whose message never quotes a value. */
export async function resolveSecret(context: Context, setting: SecretSetting, run: ProviderRunner): Promise<string> {
  const ref = referenceIn(setting);
  if (ref === undefined) return setting as string;
  return ref.source === "exec" ? usable(ref, await fromProgram(context, ref, run)) : resolveLocally(context, ref);
}

/** Like `resolveSecret`, for the sources that need no process. */
export function resolveLocally(context: Context, ref: SecretRef): string {
  if (ref.source === "file") return usable(ref, fromFile(context, ref));
  if (ref.source === "store") {
    return usable(
      ref,
      storedSecret(context.store, ref.id) ?? fail(ref, "it is not stored", `Run: skillmoat secrets set ${ref.id}`),
    );
  }
  const alias = aliasOf(context.config, ref);
  const provider = providerOf(context.config, ref);
  // A mistyped alias would otherwise skip the allowlist of the provider that was meant.
  if (provider === undefined && alias !== defaultAlias(context.config, ref))
    fail(ref, `secrets.providers.${alias} is not an env provider`, "Check the reference's provider.");
  const allowlist = provider?.allowlist;
  if (allowlist && !allowlist.includes(ref.id)) fail(ref, "its provider's allowlist leaves it out", "Add it to the allowlist.");
  return usable(ref, ownValue(context.env, ref.id) ?? fail(ref, "the variable is not set", "Set it, or put it in a .env file."));
}

function fail(ref: SecretRef, why: string, hint: string): never {
  throw invalid("secret_unavailable", `The ${ref.source} secret ${ref.id} cannot be used: ${why}.`, hint);
}

function usable(ref: SecretRef, value: unknown): string {
  if (typeof value === "string" && value.trim() !== "" && !value.includes("\0")) return value;
  return fail(ref, "its provider has no text under that id", "Check the id. The value must be text that is not blank.");
}

function requiredProvider(context: Context, ref: SecretRef, key: "path" | "command"): [SecretProvider, string] {
  const provider = providerOf(context.config, ref);
  const setting = `secrets.providers.${aliasOf(context.config, ref)}`;
  return provider?.[key] ? [provider, provider[key]] : fail(ref, `${setting} has no ${key}`, `Set ${setting}.${key}.`);
}

/** Refuses a link, and a file that is another user's or has any of the `forbidden` permission bits. */
function checkOwnership(ref: SecretRef, file: string, forbidden: number, fix: string): void {
  const stats = statOf(file, "link") ?? fail(ref, `${file} does not exist`, "Check the provider's settings.");
  if (stats.isSymbolicLink()) fail(ref, `${file} is a link`, `Name the file itself: ${realPathOf(file)}`);
  const user = process.getuid?.();
  if (user === undefined) return;
  if (stats.uid !== user && stats.uid !== 0) fail(ref, `${file} belongs to another user`, "Use a file of your own.");
  if (stats.mode & forbidden) fail(ref, `${file} is open to other users`, `Run: chmod ${fix} ${file}`);
}

function fromFile(context: Context, ref: SecretRef): unknown {
  const [provider, file] = requiredProvider(context, ref, "path");
  checkOwnership(ref, file, 0o077, "600");
  const text = readText(file, provider.maxBytes ?? DEFAULT_MAX_BYTES);
  if (provider.mode === "singleValue") return text.trim();
  if (!ref.id.startsWith("/"))
    fail(ref, "its id is not a JSON pointer", 'Write it like "/github/token", or use mode "singleValue".');
  const steps = ref.id
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const document = jsonIn(text) ?? fail(ref, `${file} is not JSON`, 'Mend it, or use mode "singleValue".');
  return valueAt(document, steps);
}

async function fromProgram(context: Context, ref: SecretRef, run: ProviderRunner): Promise<unknown> {
  const [provider, command] = requiredProvider(context, ref, "command");
  if (!EXEC_ID.test(ref.id) || /(^|\/)\.\.?(\/|$)/.test(ref.id))
    fail(ref, "its id is not valid", "Use letters, digits and ._:/#- only.");
  if (!path.isAbsolute(command)) fail(ref, `${command} is not an absolute path`, "Give the provider's full path.");
  checkOwnership(ref, command, 0o022, "go-w");
  if (
    provider.trustedDirs &&
    !provider.trustedDirs.some((folder) => isInside(realPathOf(folder), fs.realpathSync.native(command)))
  ) {
    fail(ref, `${command} is outside the provider's trustedDirs`, "Move it, or add its folder.");
  }
  const passed = (provider.passEnv ?? []).flatMap((name) => (context.env[name] === undefined ? [] : [[name, context.env[name]]]));
  const { ending, exitCode, stdout } = await run({
    argv: [command, ...(provider.args ?? [])],
    env: { ...Object.fromEntries(passed), ...provider.env },
    stdin: JSON.stringify({ protocolVersion: 1, provider: aliasOf(context.config, ref), ids: [ref.id] }),
    timeoutMs: provider.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    maxOutputBytes: provider.maxOutputBytes ?? DEFAULT_MAX_BYTES,
  });
  if (ending !== "exited" || exitCode !== 0) {
    const how = ending === "exited" ? `exited with code ${exitCode}` : `was stopped (${ending.replace("_", " ")})`;
    fail(ref, `${command} ${how}`, BY_HAND);
  }
  const answer = jsonIn(stdout);
  if (isRecord(answer) && ("protocolVersion" in answer || isRecord(answer.values))) return valueIn(answer, ref, command);
  if (provider.jsonOnly === false) return typeof answer === "string" ? answer : stdout.trim();
  return fail(ref, `${command} did not print {"values": {…}}`, "For a program that prints the bare value, set jsonOnly: false.");
}

function valueIn({ protocolVersion = 1, values, errors }: Record<string, unknown>, ref: SecretRef, command: string): unknown {
  if (protocolVersion !== 1) fail(ref, `${command} answered in another protocol version`, "Use a provider for version 1.");
  const error = isRecord(errors) ? ownValue(errors, ref.id) : undefined;
  if (error === undefined || error === null) return isRecord(values) ? ownValue(values, ref.id) : undefined;
  const code = ERROR_CODES.find((known) => isRecord(error) && error.code === known);
  return fail(ref, `${command} reported ${code ?? "an error"}`, BY_HAND);
}

/** The parser's own message is dropped, since it may quote the text. */
function jsonIn(text: string): unknown {
  const reading = parseJson5(text);
  return "value" in reading ? reading.value : undefined;
}
