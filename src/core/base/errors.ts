import { asMessage, english, type Message, type Text } from "./message.js";
import { withoutUrlSecrets } from "./url-secrets.js";

/** How an operation ended. Every front door maps this to its own signal: exit code, HTTP status or `isError`. */
export type Outcome = "done" | "failed" | "invalid" | "refused" | "pending";

export interface ErrorDetails {
  /** What to do next. */
  hint: Text;
  /** `invalid` is bad usage, input or config; `refused` is a policy, gate, scan or guard. Default: `failed`. */
  outcome?: Exclude<Outcome, "done">;
  cause?: unknown;
}

export interface ErrorTexts {
  message: Message;
  hint: Message;
}

/** Drops the message's values if the shown text differs from it, because they could still hold a secret that was redacted. */
function textFor(shown: string, text: Text): Message {
  return asMessage(shown === english(text) ? text : shown);
}

/** The one error type that users see: a stable snake_case code, what happened, and what to do next. */
export class SkillmoatError extends Error {
  override readonly name = "SkillmoatError";
  readonly code: string;
  readonly hint: string;
  readonly outcome: Exclude<Outcome, "done">;
  readonly #texts: ErrorTexts;

  constructor(code: string, message: Text, details: ErrorDetails) {
    super(withoutUrlSecrets(english(message)), details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.hint = withoutUrlSecrets(english(details.hint));
    this.#texts = { message: textFor(this.message, message), hint: textFor(this.hint, details.hint) };
    this.outcome = details.outcome ?? "failed";
  }

  toJSON(): { code: string; message: string; hint: string } {
    return { code: this.code, message: this.message, hint: this.hint };
  }

  /** `toJSON` plus the translatable forms of the message and hint, for a client that translates. */
  withTexts(): { code: string; message: string; hint: string; texts: ErrorTexts } {
    return { ...this.toJSON(), texts: this.#texts };
  }
}

export function failure(code: string, message: Text, hint: Text): SkillmoatError {
  return new SkillmoatError(code, message, { hint });
}

export function invalid(code: string, message: Text, hint: Text): SkillmoatError {
  return new SkillmoatError(code, message, { hint, outcome: "invalid" });
}

export function refusal(code: string, message: Text, hint: Text): SkillmoatError {
  return new SkillmoatError(code, message, { hint, outcome: "refused" });
}

/** The `code` of a system or driver error, such as "ENOENT". */
export function errnoOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** True where a path, or a folder on the way to it, does not exist. */
export function isMissing(error: unknown): boolean {
  const code = errnoOf(error);
  return code === "ENOENT" || code === "ENOTDIR";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const SYSTEM_FAULTS: [errno: RegExp, code: string, hint: string][] = [
  [/^(ENOSPC|EDQUOT|SQLITE_FULL)/, "disk_full", "Free some disk space, then run the command again."],
  [
    /^(EACCES|EPERM|EROFS|SQLITE_READONLY|SQLITE_CANTOPEN)/,
    "permission_denied",
    "Check the owner and permissions of that path. For the state folder, SKILLMOAT_HOME can name a writable one.",
  ],
  [/^(ENOENT|ENOTDIR)/, "path_not_found", "Check the path, then run the command again."],
  [
    /^(ENAMETOOLONG|ELOOP|EISDIR)/,
    "bad_path",
    "Check that the path names the right kind of thing, is not too long, and is no loop of links.",
  ],
  [/^SQLITE_BUSY/, "store_busy", "Another skillmoat process holds the database. Run the command again."],
  [/^SQLITE_(CORRUPT|NOTADB)/, "store_corrupt", "Restore the database from a backup, or move it aside to start a new one."],
  [/^SQLITE_IOERR/, "store_io_error", "Check that the disk has free space and is writable, then run the command again."],
];

/** Gives whatever was thrown a code and a remedy. */
export function toSkillmoatError(error: unknown): SkillmoatError {
  if (error instanceof SkillmoatError) return error;
  const [, code, hint] = SYSTEM_FAULTS.find(([errno]) => errno.test(errnoOf(error) ?? "")) ?? [
    undefined,
    "internal_error",
    "This is a fault in skillmoat. Run it again with SKILLMOAT_DEBUG=1 and report the output.",
  ];
  return new SkillmoatError(code, messageOf(error), { hint, cause: error });
}
