import { inertText } from "../../core/base/inert-text.js";
import type { Interaction } from "../../core/context/context.js";
import { isTerminal, write } from "./streams.js";

const QUIET_MS = 200;
const REDRAW_MS = 80;
const BAR_WIDTH = 30;
const CLEAR_LINE = "\r\x1b[K";

/** Talks to the person on stderr, so that stdout holds only the result. */
export function terminalInteraction(): Interaction {
  const notice = (message: string): void => write("stderr", `${inertText(message)}\n`);
  if (!isTerminal("stderr")) return { notice };
  const interaction: Interaction = { notice, progress: progressBar() };
  if (isTerminal("stdin")) interaction.ask = async (question) => (await import("./prompt.js")).askOnTerminal(question);
  return interaction;
}

/** Shows only once work has taken long enough to notice, and clears itself at the end. */
function progressBar(): (label: string, done: number, total: number) => void {
  let nextDrawAt: number | undefined;
  let isShown = false;
  return (label, done, total) => {
    if (done >= total) {
      if (isShown) write("stderr", CLEAR_LINE);
      [nextDrawAt, isShown] = [undefined, false];
      return;
    }
    nextDrawAt ??= Date.now() + QUIET_MS;
    if (Date.now() < nextDrawAt) return;
    const filled = Math.floor((done / total) * BAR_WIDTH);
    write("stderr", `${CLEAR_LINE}${label} ${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done}/${total}`);
    [nextDrawAt, isShown] = [Date.now() + REDRAW_MS, true];
  };
}
