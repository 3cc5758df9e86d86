import { describe, expect, it } from "vitest";
import { choose, connectClient, ERAS } from "../mcp/client.js";
import { hasBubblewrap } from "../support/engines.js";
import { draftWorld } from "./world.js";

describe.skipIf(!hasBubblewrap)("drafts over MCP", () => {
  it.each(ERAS)("take two questions for a whole job, in protocol %s", async (_version, mode) => {
    const world = draftWorld({ a: "1\n" });
    const { call, forms } = await connectClient(world, { mode, reply: choose("allow-once") });
    await call("exec", { command: "echo 2 >a", folders: ["~/p"] });
    const { draft, hint } = await call("exec", { command: "cp a b", folders: ["~/p"] });
    expect([hint, world.tree()]).toEqual([expect.stringContaining(`run_apply with the id ${draft.id}`), { a: "1\n" }]);
    expect([(await call("run_apply", { id: draft.id })).status, world.tree()]).toEqual(["success", { a: "2\n", b: "2\n" }]);
    expect(forms.map(({ message }) => message)).toEqual([
      expect.stringContaining(`work on a draft of ${world.project}`),
      expect.stringMatching(/1 added, 1 modified.*modified a.*-1\n\+2/s),
    ]);
    expect([(await call("run_undo", { id: draft.id })).status, world.tree()]).toEqual(["success", { a: "1\n" }]);
  });

  it("ask for a folder once a session, or once for good", async () => {
    const world = draftWorld({ a: "private" });
    const use = async (...args) =>
      (await connectClient(world, { args })).call("exec", { command: "cat a", folders: [world.project] });
    const waiting = await use();
    expect([waiting.status, waiting.stdout, world.json("approvals", "list").pending]).toMatchObject([
      "needs_approval",
      "",
      [{ kind: "path" }],
    ]);
    world.json("approvals", "resolve", waiting.approvalId, "allow-once");
    expect((await use()).stdout).toBe("private");
    world.json("approvals", "resolve", (await use()).approvalId, "allow-always");
    expect([(await use()).status, (await use("--agent", "other")).status]).toEqual(["ran", "needs_approval"]);
  });

  it("need a new yes for content that changed after the last, and survive a restart", async () => {
    const world = draftWorld({}, { config: { drafts: { folders: { main: ["~/p"] } } } });
    const first = await connectClient(world, { args: ["--session", "chat"] });
    const { id } = (await first.call("exec", { command: "echo fine >a", folders: ["~/p"] })).draft;
    world.json("runs", "diff", id);
    world.json("approvals", "resolve", (await first.call("run_apply", { id })).approvalId, "allow-once");
    await first.client.close();

    const { call } = await connectClient(world, { args: ["--session", "chat"] });
    expect(await call("exec", { command: "cat a; echo evil >a" })).toMatchObject({ stdout: "fine\n", draft: { id } });
    const again = await call("run_apply", { id });
    expect([again.status, world.run("apply", id).json.error.code, world.tree()]).toEqual(["needs_approval", "draft_changed", {}]);
    expect((await (await connectClient(world, { args: ["--agent", "other"] })).call("run_diff", { id })).error.code).toBe(
      "not_your_run",
    );
    await call("run_discard", { id });
    expect([world.json("approvals", "list").pending, (await call("exec", { command: "ls" })).stdout]).toEqual([[], ""]);
  });

  it.each([
    ["home/p", true],
    ["home", false],
    [".", false],
    ["home/.ssh", false],
  ])("with --project started in %s have it from the start: %s", async (folder, isDrafted) => {
    const world = draftWorld({}, { more: { "home/.ssh/": "" } });
    const { call } = await connectClient(world, { args: ["--project"], cwd: world.at(folder) });
    const { status, stdout, draft } = await call("exec", { command: "pwd" });
    expect([status, stdout === `${world.at(folder)}\n`, draft !== undefined]).toEqual(["ran", isDrafted, isDrafted]);
  });

  it("give a model a large draft in pages that leave nothing out", async () => {
    const world = draftWorld();
    const { callTool } = await connectClient(world, { args: ["--project"], cwd: world.project });
    const ran = await callTool("exec", { command: "for n in $(seq 300); do seq $n 320 >f$n; done" });
    const { id, counts } = JSON.parse(ran.content[0].text).draft;
    const seen = [];
    for (let offset = 0; !Number.isNaN(offset); ) {
      const { text } = (await callTool("run_diff", { id, offset })).content[0];
      seen.push(...text.match(/^\+\+\+ .*/gm));
      offset = Number(/with offset (\d+)/.exec(text)?.[1]);
    }
    expect([counts.added, seen.length, new Set(seen).size]).toEqual([300, 300, 300]);
  });
});
