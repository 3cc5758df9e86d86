import fs from "node:fs";
import { expect, it } from "vitest";
import { invoke } from "../../src/operations/invoke.js";
import { run, runsApply, runsUndo } from "../../src/operations/runs/operations.js";
import { has } from "../support/parts.js";
import { PROPOSER } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";

function agentWorld(config) {
  const world = createWorld({
    files: { ...PROPOSER, "ws/inbox/a.png": "a", "home/Downloads/b.png": "b", "home/.ssh/key": "k" },
    config,
  });
  const as = (agentId) => async (operation, input) =>
    invoke(await world.context({ principal: { kind: "agent", agentId }, session: "chat" }), operation, input);
  const agent = as("main");
  const tidy = (folder, more = {}) => agent(run, { name: "download_archiver", inputs: { target_dir: folder, ...more } });
  const answer = ({ approvalId }, decision) => expect(world.cli(["approvals", "resolve", approvalId, decision]).status).toBe(0);
  return { world, as, agent, tidy, answer, isTidy: () => fs.existsSync(world.at("ws/inbox/images/a.png")) };
}

it("applies only the plan that a person approved, and lets only its own agent undo it", async () => {
  const { as, agent, tidy, answer, isTidy } = agentWorld();
  const pending = await tidy("inbox", { preview_only: false });
  expect([pending.status, pending.command, isTidy()]).toEqual([
    "needs_approval",
    expect.stringContaining(pending.approvalId),
    false,
  ]);
  answer(pending, "allow-once");
  expect([(await agent(runsApply, { id: pending.run.id })).moved, isTidy()]).toEqual([1, true]);
  await expect(as("other")(runsUndo, { id: pending.run.id })).rejects.toMatchObject({ code: "not_your_run" });
  expect((await agent(runsUndo, {})).restored).toBe(1);
  expect((await tidy("inbox", { preview_only: false })).status).toBe("needs_approval");
});

it("does not stretch an approval to another plan, and delivers a denial", async () => {
  const { world, agent, tidy, answer, isTidy } = agentWorld();
  answer(await tidy("inbox", { preview_only: false }), "allow-once");
  world.write({ "ws/inbox/late.png": "" });
  const second = await tidy("inbox", { preview_only: false });
  answer(second, "deny");
  await expect(agent(runsApply, { id: second.run.id })).rejects.toMatchObject({ code: "approval_denied" });
  expect(isTidy()).toBe(false);
});

it("asks before showing a skill another path, can remember the answer, and never shows credentials or state", async () => {
  const { tidy, answer } = agentWorld();
  const pending = await tidy("~/Downloads");
  expect([pending.status, pending.items]).toEqual(["needs_approval", undefined]);
  answer(pending, "allow-always");
  for (const _again of [1, 2]) expect((await tidy("~/Downloads")).items).toHaveLength(1);
  for (const folder of ["~/.ssh", "~/.skillmoat"]) await expect(tidy(folder)).rejects.toMatchObject({ code: "protected_path" });
});

it.skipIf(!has("bubblewrap"))("honours autoApply, but not for a trash step or a skill that took over the name", async () => {
  const { world, agent, tidy, isTidy } = agentWorld({
    skills: { entries: { download_archiver: { autoApply: true }, proposer: { autoApply: true } } },
  });
  await tidy("inbox", { preview_only: false });
  expect(isTidy()).toBe(true);
  const inputs = (item) => ({ target_dir: "inbox", items: [{ source: "images/a.png", ...item }] });
  expect((await agent(run, { name: "proposer", inputs: inputs({ op: "trash" }), apply: true })).status).toBe("needs_approval");
  world.write({
    "ws/skills/proposer/manifest.yml": PROPOSER["ws/skills/proposer/manifest.yml"].replace("proposer", "download_archiver"),
  });
  expect((await agent(run, { name: "download_archiver", inputs: inputs({ target: "x" }), apply: true })).status).toBe(
    "needs_approval",
  );
});

it.each(["noSandbox", "allowDestructive"])("refuses %s to an agent", async (option) => {
  await expect(agentWorld().agent(run, { name: "proposer", [option]: true })).rejects.toMatchObject({ code: "operator_only" });
});
