import type { Env } from "../base/find-program.js";
import { isRecord } from "../base/records.js";

const PLACEHOLDER = /\$(\$?)\{([A-Z_][A-Z0-9_]*)\}/g;

/** Fills in `${VAR}` in every string. An unset or empty one stays as written, and `$${VAR}` is the literal text. */
export function substituteVariables(
  value: unknown,
  env: Env,
  onUnset: (name: string, keyPath: string[]) => void,
  keyPath: string[] = [],
): unknown {
  const within = (item: unknown, key: string | number): unknown =>
    substituteVariables(item, env, onUnset, [...keyPath, `${key}`]);
  if (Array.isArray(value)) return value.map(within);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, within(item, key)]));
  if (typeof value !== "string") return value;
  return value.replace(PLACEHOLDER, (written: string, escaped: string, name: string) => {
    if (escaped) return written.slice(1);
    if (!env[name]) onUnset(name, keyPath);
    return env[name] || written;
  });
}

/** The variable that a value such as `$NAME` or `${NAME}` stands for. */
export function referencedVariable(text: string): string | undefined {
  const match = /^\$(?:([A-Z][A-Z0-9_]{0,127})|\{([A-Z_][A-Z0-9_]*)\})$/.exec(text.trim());
  return match?.[1] ?? match?.[2];
}

/** The variables of a config's `env` block: those under `vars`, and OpenClaw's older form directly under `env`. */
export function configVariables(document: Record<string, unknown>): Record<string, string> {
  const block = isRecord(document.env) ? document.env : {};
  const vars = isRecord(block.vars) ? block.vars : {};
  const entries = Object.entries({ ...block, ...vars });
  return Object.fromEntries(entries.filter(([, value]) => typeof value !== "object").map(([name, value]) => [name, `${value}`]));
}
