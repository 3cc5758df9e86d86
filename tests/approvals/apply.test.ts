import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { invoke } from "../../src/operations/invoke.js";
import { run, runsApply } from "../../src/operations/runs/operations.js";
import { draftWorld } from "../drafts/world.js";
import { connectClient } from "../mcp/client.js";
import { hasBubblewrap } from "../support/engines.js";
import { createWorld } from "../support/world.js";

const approve = (world, { approvalId }, ...more) =>
  world.cli(["--json", "approvals", "resolve", approvalId, "allow-once", "--apply", ...more]);

describe("approving a plan with --apply", () => {
  async function waitingPlan() {
    const world = createWorld({ files: { "home/Downloads/a.png": "a", "home/Downloads/b.pdf": "b" } });
    const agent = async (...call) => invoke(await world.context({ principal: { kind: "agent", agentId: "docs" } }), ...call);
    const tidy = () => agent(run, { name: "download_archiver", inputs: { target_dir: "~/Downloads" }, apply: true });
    expect(approve(world, await tidy()).json).toMatchObject({ kind: "path", status: "allowed" });
    return { world, agent, tidy, pending: await tidy() };
  }

  it("asks once for the folder and once for the plan, and gives a repeated call the result once", async () => {
    const { world, agent, tidy, pending } = await waitingPlan();
    const repeated = await tidy();
    expect([repeated.approvalId, world.json("approvals", "list").pending.length]).toEqual([pending.approvalId, 1]);
    expect(approve(world, pending).json).toMatchObject({ status: "spent", applied: { moved: 2, run: { id: pending.run.id } } });
    expect(fs.existsSync(world.at("home/Downloads/images/a.png"))).toBe(true);
    const result = { moved: 2, appliedBy: "operator", run: { id: pending.run.id } };
    expect(await tidy()).toMatchObject(result);
    for (const { run: preview } of [pending, repeated]) expect(await agent(runsApply, { id: preview.id })).toMatchObject(result);
    expect((await tidy()).status).toBe("needs_approval");
    expect(approve(world, pending).json.error.code).toBe("approval_closed");
  });

  it("exits 1 when a part fails, and reports no success after an undo", async () => {
    const { world, agent, pending } = await waitingPlan();
    fs.rmSync(world.at("home/Downloads/a.png"));
    expect(approve(world, pending)).toMatchObject({ status: 1, json: { applied: { status: "partial", moved: 1, failed: 1 } } });
    world.cli(["undo"]);
    await expect(agent(runsApply, { id: pending.run.id })).rejects.toMatchObject({ code: "already_applied" });
  });

  it("refuses --only and deny, and leaves the request waiting", async () => {
    const { world, pending } = await waitingPlan();
    expect(approve(world, pending, "--only", "a.png").status).toBe(2);
    expect(world.cli(["approvals", "resolve", pending.approvalId, "deny", "--apply"]).status).toBe(2);
    expect(world.json("approvals", "list").pending).toHaveLength(1);
  });
});

describe.skipIf(!hasBubblewrap)("approving a draft with --apply", () => {
  async function waitingDraft() {
    const world = draftWorld({ a: "1\n" });
    const { call } = await connectClient(world, { args: ["--project"], cwd: world.project });
    const { id } = (await call("exec", { command: "echo 2 >a; echo 3 >b" })).draft;
    return { world, call, id, pending: await call("run_apply", { id }) };
  }

  it("applies the chosen files, and tells the agent what is left", async () => {
    const { world, call, id, pending } = await waitingDraft();
    expect(approve(world, pending, "--only", "b").json.applied.counts).toMatchObject({ added: 1, modified: 0 });
    const told = await call("run_apply", { id });
    expect(told).toMatchObject({ status: "success", appliedBy: "operator", rest: { counts: { modified: 1 } } });
    expect([(await call("run_apply", { id: told.rest.id })).status, world.tree()]).toEqual([
      "needs_approval",
      { a: "1\n", b: "3\n" },
    ]);
  });

  it("applies nothing that was written after the request", async () => {
    const { world, call, pending } = await waitingDraft();
    await call("exec", { command: "echo unseen >b" });
    expect([approve(world, pending).json.error.code, world.tree()]).toEqual(["approval_closed", { a: "1\n" }]);
  });

  it("keeps the request waiting where a real file changed meanwhile", async () => {
    const { world, pending } = await waitingDraft();
    fs.writeFileSync(world.file("a"), "mine\n");
    expect([approve(world, pending).status, world.tree()]).toEqual([3, { a: "mine\n" }]);
    expect(world.json("approvals", "list").pending).toHaveLength(1);
  });
});
