import fs from "node:fs";
import { SkillmoatError } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/records.js";
import { changesHowProgramsLoad, looksSecret } from "../../core/base/variable-names.js";
import type { SecretSetting } from "../../core/config/value-types.js";
import type { Context } from "../../core/context/context.js";
import { isOverlaid } from "./process-env.js";
import { createRedactor, MIN_SECRET_LENGTH, type Redactor } from "./redactor.js";
import { referenceIn, resolveLocally } from "./resolve.js";
import { storedSecrets } from "./stored.js";

/** Settings such as a region or a URL are left readable: only what is named or shaped like a credential counts. */
export function isSecretVariable(name: string, value: string): boolean {
  return looksSecret(name) || /^(?=.*\d)(?=.*[a-z])[\w+=-]{16,}$/i.test(value) || /^\w+:\/\/[^/@:]*:[^/@]+@/.test(value);
}

function secretsAmong(variables: Readonly<Record<string, string | undefined>> = {}): string[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value !== undefined && isSecretVariable(name, value) ? [value] : [],
  );
}

/**
 * The secret's value, if it can be read without starting a process. Other secrets are redacted only in the run that resolves
 * them.
 */
function valueIfLocal(context: Context, setting: SecretSetting | undefined): string[] {
  if (setting === undefined) return [];
  const ref = referenceIn(setting);
  if (ref === undefined) return [setting as string];
  try {
    return ref.source === "exec" ? [] : [resolveLocally(context, ref)];
  } catch (error) {
    if (error instanceof SkillmoatError) return [];
    throw error;
  }
}

/** Secrets that belong to a skill or to skillmoat itself. An ordinary command must not inherit them. */
function reservedSecrets(context: Context): string[] {
  const entries = Object.values(context.config.skills?.entries ?? {});
  const own = Object.entries(context.env).filter(([name]) => /^(SKILLMOAT|OPENCLAW)_/.test(name) && looksSecret(name));
  return [
    ...entries.flatMap((entry) => [...valueIfLocal(context, entry.apiKey), ...secretsAmong(entry.env)]),
    ...entries.flatMap((entry) => Object.values(entry.keys ?? {})).flatMap(({ secret }) => valueIfLocal(context, secret)),
    ...valueIfLocal(context, context.config.model?.apiKey),
    ...own.flatMap(([, value]) => value ?? []),
  ];
}

/** The values of a typed skill's inputs whose names look like credentials, at any depth. */
export function secretInputs(inputs: Readonly<Record<string, unknown>> = {}): string[] {
  return Object.entries(inputs).flatMap(([name, value]) => {
    if (isRecord(value)) return secretInputs(value);
    const words = name.replace(/(?<=[a-z])[A-Z]/g, "_$&").replaceAll("-", "_");
    // `sort_key` and `key_file` hold no secret.
    const isPlain = /^(?!.*(api|access|secret|private|auth|license)).*key$|_(file|path|dir|name|id|env)$/i.test(words);
    return typeof value === "string" && looksSecret(words) && !isPlain ? [value] : [];
  });
}

/** Hides every secret that skillmoat knows of, and `more`, such as those resolved for one run. */
export function redactorFor(context: Context, more: readonly string[] = []): Redactor {
  const { agents } = context.config;
  const sandboxes = [agents?.defaults, ...Object.values(agents?.entries ?? {})].map((agent) => agent?.sandbox?.docker?.env);
  // Don't create the database only to find it empty: a policy check should write nothing.
  const stored = fs.existsSync(context.locations.databaseFile) ? storedSecrets(context.store).map(({ value }) => value) : [];
  const configured = Object.values(context.config.skills?.entries ?? {}).flatMap((entry) => secretInputs(entry.config));
  return createRedactor([...more, ...configured, ...reservedSecrets(context), ...stored, ...sandboxes.flatMap(secretsAmong)]);
}

/**
 * The variables that every unsandboxed command inherits. It omits any that holds a skill's key, which only that skill may have,
 * and any from a `.env` file that would change how programs load.
 */
export function unsandboxedEnv(context: Context): Record<string, string> {
  const reserved = new Set(reservedSecrets(context).filter((value) => value.length >= MIN_SECRET_LENGTH));
  const configured = context.config.env?.vars ?? {};
  const inherits = (name: string, value: string): boolean =>
    !reserved.has(value) &&
    // Always removed, even if it is too short to count as a secret: it gives the operator's rights.
    name !== "SKILLMOAT_GATEWAY_TOKEN" &&
    !isOverlaid(name, value) &&
    (context.machine.env[name] === value || configured[name] === value || !changesHowProgramsLoad(name));
  return Object.fromEntries(
    Object.entries(context.env).flatMap(([name, value]) => (value !== undefined && inherits(name, value) ? [[name, value]] : [])),
  );
}
