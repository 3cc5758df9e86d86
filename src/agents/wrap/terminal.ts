// A wrapped agent's own pseudo-terminal. It is created inside the sandbox, so the agent never holds the person's real terminal,
// and can't inject keystrokes into it or keep reading it after the run.

import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { WRAP_FOLDER } from "./inside.js";

const SIZE_PIPE = "size";

/** The person's real terminal. */
export interface Terminal {
  size(): { rows: number; columns: number };
  /** Hands over the keyboard until `detach`. */
  attach(onResize: () => void): { keys: Readable; show(chunk: Buffer): unknown };
  detach(): Promise<void>;
}

/** util-linux's `script` makes the terminal. A loop beside the agent applies each new size that comes through a pipe. */
export function onOwnTerminal(argv: readonly string[], terminal: Terminal, shell: string): string[] {
  const { rows, columns } = terminal.size();
  const pipe = `${WRAP_FOLDER}/${SIZE_PIPE}`;
  const script = [
    `stty sane rows ${rows} cols ${columns}`,
    `mkfifo ${pipe}`,
    `(while read -r rows columns <&3; do stty rows "$rows" cols "$columns" </dev/tty; done >/dev/null 2>&1 &) 3<>${pipe}`,
    `SHELL=${shellQuote(shell)} exec ${argv.map(shellQuote).join(" ")}`,
  ];
  return ["env", "SHELL=/bin/sh", "script", "--quiet", "--return", "--flush", "--command", script.join("\n"), "/dev/null"];
}

/**
 * `folder` is mounted in the sandbox as WRAP_FOLDER. The agent can replace the pipe with anything, so the write never blocks,
 * follows no symlink, and may fail silently.
 */
export function sendSize(folder: string, terminal: Terminal): void {
  const { rows, columns } = terminal.size();
  const { O_WRONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  try {
    fs.writeFileSync(path.join(folder, SIZE_PIPE), `${rows} ${columns}\n`, {
      flag: (O_WRONLY | O_NONBLOCK | O_NOFOLLOW) as unknown as string,
    });
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
}
