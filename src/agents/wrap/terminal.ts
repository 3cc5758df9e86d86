// A wrapped agent's own terminal. It is made inside the sandbox, so the agent never holds the person's: it can't push keys
// into it, or read it after it has ended.

import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import { errnoOf } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { WRAP_FOLDER } from "./inside.js";

const SIZE_PIPE = "size";

/** The person's side of it. */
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

/** `folder` is what the sandbox sees as its WRAP_FOLDER. The agent can put anything in the pipe's place. */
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
