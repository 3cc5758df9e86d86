import { inertText } from "../../core/base/inert-text.js";
import type { Catalog, Text } from "../../core/base/message.js";
import type { Machine } from "../../core/config/machine.js";
import type { Interaction } from "../../core/context/context.js";
import { forPerson } from "./language.js";
import { columnsOf, isTerminal } from "./stdio.js";
import { wrapText } from "./word-wrap.js";

const QUIET_MS = 200;
const REDRAW_MS = 80;
const BAR_WIDTH = 30;
const CLEAR_LINE = "\r\x1b[K";

/** Talks to the person on stderr, so that stdout holds only the result. */
export function terminalInteraction(machine: Machine, catalog: Catalog, launcher: string): Interaction {
  if (!isTerminal("stderr")) return { notice: (message) => process.stderr.write(`${inertText(message)}\n`) };
  const say = (text: Text): string => forPerson(text, catalog, machine.homeDir).replaceAll("`skillmoat ", `\`${launcher} `);
  const fitted = (text: Text): string => wrapText(inertText(say(text)), columnsOf("stderr"));
  const drawProgress = progressBar();
  const interaction: Interaction = {
    notice: (message, text) => process.stderr.write(`${fitted(text ?? message)}\n`),
    progress: (label, done, total) => drawProgress(say(label), done, total),
  };
  if (!isTerminal("stdin")) return interaction;
  interaction.ask = async (question) => (await import("./prompt.js")).askOnTerminal(question, fitted);
  interaction.pick = async (question) => (await import("./picker.js")).pickOnTerminal(question, say);
  return interaction;
}

/** Shows only once work has taken long enough to notice, and clears itself at the end. */
function progressBar(): (label: string, done: number, total: number) => void {
  let nextDrawAt: number | undefined;
  let isShown = false;
  return (label, done, total) => {
    if (done >= total) {
      if (isShown) process.stderr.write(CLEAR_LINE);
      nextDrawAt = undefined;
      isShown = false;
      return;
    }
    nextDrawAt ??= Date.now() + QUIET_MS;
    if (Date.now() < nextDrawAt) return;
    const filled = Math.floor((done / total) * BAR_WIDTH);
    process.stderr.write(`${CLEAR_LINE}${label} ${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done}/${total}`);
    nextDrawAt = Date.now() + REDRAW_MS;
    isShown = true;
  };
}
