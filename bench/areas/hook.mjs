import assert from "node:assert/strict";
import fs from "node:fs";
import { inTurns, node, report, scratch, skillmoat, writeSkills } from "../harness.mjs";

export default async function () {
  const machine = scratch();
  writeSkills(machine, 30);
  const denylist = ["sudo", "shred", { pattern: "git", argPattern: "^push" }];
  machine.write(
    "home/.skillmoat/approvals.json",
    JSON.stringify({ version: 1, agents: { main: { denylist, allowlist: ["cat", "ls"] } } }),
  );
  machine.run(skillmoat("connect", "claude-code", "--scope", "user"));
  const { command } = JSON.parse(fs.readFileSync(machine.at("home/.claude/settings.json"), "utf8")).hooks.PreToolUse[0].hooks[0];

  const calling =
    (argv, tool, input, isDenied = false) =>
    () => {
      const event = { hook_event_name: "PreToolUse", cwd: machine.at("ws"), tool_name: tool, tool_input: input };
      const { ms, stdout } = machine.run(argv, { input: JSON.stringify(event) });
      assert.equal(stdout.includes('"deny"'), isDenied);
      return ms;
    };
  const hook = skillmoat("hook", "claude-code");
  const shell = { command: "cat notes.txt | head -5 && git status --short > status.txt" };
  const times = await inTurns(51, {
    floor: () => machine.run(node("-e", "0")).ms,
    shell: calling(hook, "Bash", shell),
    file: calling(hook, "Write", { file_path: machine.at("ws/notes.txt"), content: "text" }),
    installed: calling(["/bin/sh", "-c", command], "Bash", shell),
    denied: calling(hook, "Bash", { command: "git push" }, true),
    strict: calling([...hook, "--strict"], "Bash", { command: "cat notes.txt | head -5 && ls -l" }),
    skill: calling(hook, "Read", { file_path: machine.at("ws/skills/skill-1/SKILL.md") }),
  });
  const beside = { floor: times.floor, floorName: "node -e 0" };
  report("hook, shell text with three programs", times.shell, beside);
  report("  as the host runs it, with its shell and time limit", times.installed, beside);
  report("hook, a file's write", times.file, beside);
  report("hook, a refusal", times.denied, beside);
  report("hook --strict, three allowed programs", times.strict, beside);
  report("hook, a skill's load, which is scanned", times.skill, beside);
}
