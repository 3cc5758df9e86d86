// A typed run whose outcome does not come back. tests/kubernetes/pods.cluster.ts loses a real pod.

import { describe, expect, it, onTestFinished, vi } from "vitest";
import { requireBackend } from "../../src/guard/sandbox/backends/backends.js";
import { invoke } from "../../src/operations/invoke.js";
import { run, runsApply } from "../../src/operations/runs/operations.js";
import { hasBubblewrap } from "../support/engines.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";

const LOST = { reason: "The pod ended, so it may have run.", hint: "It was not run again." };
const UNKNOWN = { code: "outcome_unknown" };

/** The skill runs in the real sandbox, which then reports it lost as a cluster would. */
function losing(stage) {
  const backend = requireBackend("bubblewrap");
  const runForReal = backend.run;
  const spy = vi.spyOn(backend, "run").mockImplementation(async (...call) => {
    const result = await runForReal(...call);
    return result.stderr.includes(stage) ? { ...result, lost: LOST } : result;
  });
  onTestFinished(() => spy.mockRestore());
  const code = 'console.error(input.preview_only ? "previewing" : "applying"); print({ status: "success" });';
  const world = createWorld({ files: { ...typedSkill("sender", code), "ws/data/": "" } });
  const as = (caller) => async (operation, input) => invoke(await world.context(caller), operation, input);
  const record = () => world.json("runs", "show", world.json("runs", "list").runs[0].id);
  return { world, record, operator: as({}), agent: as({ principal: { kind: "agent", agentId: "main" }, session: "chat" }) };
}

describe.skipIf(!hasBubblewrap).each([
  ["on a draft", { target_dir: "data" }],
  ["with no folder", {}],
])("a lost run %s", (_where, given) => {
  const callIn = (world) => ({ name: "sender", inputs: given.target_dir ? { target_dir: world.at("ws/data") } : {} });

  it("is listed as interrupted, says why, and can't be applied afterwards", async () => {
    const { world, record, operator } = losing("previewing");
    await expect(operator(run, callIn(world))).rejects.toMatchObject(UNKNOWN);
    expect(world.json("runs", "list").runs).toMatchObject([{ status: "interrupted" }]);
    const errors = [{ reason: "outcome_unknown", message: `${LOST.reason} ${LOST.hint}` }];
    expect(record()).toMatchObject({ appliedAt: null, result: { preview_only: true, errors } });
    expect(world.json("apply", record().id).error.code).toBe("nothing_to_apply");
  });

  it("counts as applied if it was lost in the operator's apply", async () => {
    const { world, record, operator } = losing("applying");
    await expect(operator(run, { ...callIn(world), apply: true })).rejects.toMatchObject(UNKNOWN);
    expect(record()).toMatchObject({ status: "interrupted", appliedAt: expect.any(String), result: { preview_only: false } });
    const hint = "Check what it did before you run it again.";
    expect(world.json("apply", record().id).error).toMatchObject({ code: "already_applied", hint });
    expect(record().sandbox).toBe("bubblewrap");
    expect(world.json("undo", record().id).error.message).toContain("was lost before it could report what it did");
    expect(world.json("audit", "list").events).toContainEqual(
      expect.objectContaining({ action: "run.apply", outcome: "interrupted" }),
    );
  });

  it("is no longer a preview if its apply was lost, and its agent is told instead of asking again", async () => {
    const { world, record, operator, agent } = losing("applying");
    const call = { ...callIn(world), apply: true };
    const pending = await agent(run, call);
    await expect(operator(runsApply, { id: pending.run.id })).rejects.toMatchObject(UNKNOWN);
    expect(record().status).toBe("interrupted");
    expect(await agent(run, call)).toMatchObject({ appliedBy: "operator", errors: [{ reason: "outcome_unknown" }] });
  });
});
