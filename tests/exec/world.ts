import fs from "node:fs";
import { expect, vi } from "vitest";
import { createWorld } from "../support/world.js";

/** A machine with `tool` and `other` on PATH. Each prints its arguments and logs that it started. */
export function execWorld({ files = {}, ...options } = {}) {
  const program = (name) => `#!/bin/sh\necho ${name} >> "$HOME/started"\necho ${name} "$@"\n`;
  const world = createWorld({ ...options, files: { "bin/tool": program("tool"), "bin/other": program("other"), ...files } });
  return Object.assign(world, {
    /** `exec --json`, with the command's own exit code as `exit`. */
    exec(...args) {
      const run = world.cli(["exec", "--json", ...args]);
      return { ...run.json, exit: run.status };
    },
    allow: (...args) => world.json("approvals", "allowlist", "add", ...args),
    answer: (id, decision = "allow-once") => world.cli(["--json", "approvals", "resolve", id, decision]),
    started: () =>
      fs.existsSync(world.at("home/started")) ? fs.readFileSync(world.at("home/started"), "utf8").trim().split("\n") : [],
    /** The id of the request that a command started in the background is waiting on. */
    async awaitedId(started) {
      await vi.waitFor(() => expect(started.output.stderr).toMatch(/apr_\w{12}/), { timeout: 60_000 });
      return /apr_\w{12}/.exec(started.output.stderr)[0];
    },
  });
}

export const execSettings = (exec, more = {}) => ({ tools: { exec }, ...more });
