// Forwards the person's terminal to a wrapped agent, and resets it afterwards.

import { PassThrough } from "node:stream";
import type { Terminal } from "../../../agents/wrap/terminal.js";

/** An agent can leave the terminal in a state that hides or garbles the review. */
const RESET = [
  "\x18\x1b\\", // ends a sequence that was left open
  "\x1b7\x1b[?1049h\x1b[?1049l\x1b[r\x1b8", // the main screen, with no scrolling region
  "\x1b[?1000;1002;1003;1004;1006;2004;2026;2031l\x1b[<99u\x1b[>4;0m", // no reports of mouse, focus or special keys
  "\x1b]104\x07\x1b]110\x07\x1b]111\x07", // the usual colours
  "\x1b[0m\x1b(B\x0f\x1b[?7;25h\x1b[J", // plain, visible text
].join("");
/** A terminal replies to some escape sequences as if they were typed. Input is discarded until it has been quiet this long. */
const QUIET_MS = 300;

function untilQuiet(): Promise<void> {
  return new Promise((resolve) => {
    const restart = (): void => void quiet.refresh();
    const quiet = setTimeout(() => {
      process.stdin.off("data", restart).pause();
      resolve();
    }, QUIET_MS);
    process.stdin.on("data", restart).resume();
  });
}

export function forwardedTerminal(): Terminal {
  const { stdin, stdout } = process;
  const keys = new PassThrough();
  let stopResizing = (): unknown => undefined;
  return {
    size: () => ({ rows: stdout.rows || 24, columns: stdout.columns || 80 }),
    attach(onResize): ReturnType<Terminal["attach"]> {
      // Ignore errors: a closed window can't be read or reset, and SIGHUP reports it.
      stdin.on("error", () => undefined);
      stdin.setRawMode(true).pipe(keys);
      stdout.on("resize", onResize);
      stopResizing = () => stdout.off("resize", onResize);
      return { keys, show: (chunk) => process.stdout.write(chunk) };
    },
    async detach(): Promise<void> {
      stopResizing();
      stdin.unpipe(keys);
      process.stdout.write(RESET);
      await untilQuiet();
      stdin.setRawMode(false);
    },
  };
}
