// Questions that are answered with a single keypress.
import { type Message, msg } from "../../core/base/message.js";
import type { Screen, Span } from "./screen.js";

export interface KeyChoice<Key extends string> {
  key: Key;
  label: Message;
}

/** How long the keyboard must be idle first. Otherwise a held or repeated key could answer a question that nobody has read. */
const QUIET_MS = 350;
const CANCEL_KEYS = ["\x03", "\x04", "\x1b"];

function showChoices(screen: Screen, choices: readonly KeyChoice<string>[]): void {
  const spans = choices.flatMap(({ key, label }, index): Span[] => [
    index === 0 ? "" : "  ",
    { text: msg`[${key}] ${label}`, style: "cyan", isCommand: true },
  ]);
  screen.line(...spans);
}

/** Shows the choices and waits for one of their keys. Ctrl-C, Ctrl-D and Esc are no answer. */
export function askForKey<Key extends string>(screen: Screen, choices: readonly KeyChoice<Key>[]): Promise<Key | undefined> {
  const { stdin } = process;
  return new Promise((resolve) => {
    let isShown = false;
    const quiet = setTimeout(() => {
      isShown = true;
      showChoices(screen, choices);
    }, QUIET_MS);

    function finish(key: Key | undefined): void {
      clearTimeout(quiet);
      stdin.off("data", onData).off("end", onEnd).setRawMode(false).pause();
      resolve(key);
    }

    function onData(chunk: Buffer | string): void {
      // A Chinese input method may send a full-width letter. Pasted text matches no key.
      const typed = chunk.toString().normalize("NFKC").trim().toLowerCase();
      const chosen = choices.find(({ key }) => key === typed);
      if (CANCEL_KEYS.includes(typed)) finish(undefined);
      else if (!isShown) quiet.refresh();
      else if (chosen !== undefined) finish(chosen.key);
    }

    const onEnd = (): void => finish(undefined);
    stdin.setRawMode(true).on("data", onData).on("end", onEnd).resume();
  });
}
