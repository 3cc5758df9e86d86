import { execFileSync } from "node:child_process";
import { expect, onTestFinished } from "vitest";
import { shellQuote } from "../../src/core/base/inert-text.js";
import { eventually } from "./gateway.js";
import { cliFile } from "./world.js";

export const CHINESE_LOCALE = { LANG: "zh_CN.UTF-8" };
let count = 0;

/** Starts the built command in a tmux window of 80 columns. A line that the terminal had to break is read back whole. */
export function openTerminal(world, args, env = {}, typedAhead = []) {
  const socket = world.at(`tmux-${count++}`);
  const tmux = (...words) => execFileSync("tmux", ["-u", "-S", socket, ...words], { env: world.env, encoding: "utf8" });
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const command = ["env", ...variables, process.execPath, cliFile, ...args].map(shellQuote).join(" ");
  tmux(
    "new-session",
    "-d",
    "-x",
    "80",
    "-y",
    "50",
    "-c",
    world.root,
    `tmux wait-for start; ${command}; echo "[exit $?]"; read _`,
  );
  onTestFinished(() => void tmux("kill-server"));
  tmux("send-keys", ...typedAhead);
  tmux("wait-for", "-S", "start");
  const text = () => tmux("capture-pane", "-p", "-J", "-S", "-").replace(/ +$/gm, "").trimEnd();
  const sees = (pattern) => eventually(() => expect(text()).toMatch(pattern));
  return {
    text,
    sees,
    press: (...keys) => tmux("send-keys", ...keys),
    /** Waits for the pattern, then presses the keys. */
    async answer(pattern, ...keys) {
      await sees(pattern);
      tmux("send-keys", ...keys);
    },
    async ended() {
      await sees(/\[exit \d+\]$/);
      return { text: text(), status: Number(/(\d+)\]$/.exec(text())[1]) };
    },
  };
}
