import { describe, expect, it } from "vitest";
import { connectClient } from "../mcp/client.js";
import { hasChromium } from "../support/browser.js";
import { eventually, scriptedNode } from "../support/gateway.js";
import { createWorld } from "../support/world.js";
import { MARKUP, openConsole } from "./page.js";

describe.skipIf(!hasChromium)("oversight in the console", () => {
  it("lists a lasting yes with its last use, and revokes it only after asking", async () => {
    const world = createWorld();
    const command = ["exec", "--json", "--", "basename", MARKUP];
    world.cli(command);
    const { gateway, main, press, follow, shows, expectInert } = await openConsole(world);
    await press("Always allow");
    await shows("Allowed from now on.");
    await follow("Permissions");
    await shows(MARKUP);
    await shows("no use on record");
    await expectInert();
    expect(world.cli(command).status).toBe(0);
    await shows("last used");

    await main.getByRole("button", { name: "Revoke" }).dblclick({ delay: 150 });
    await shows("Take this back?");
    expect((await gateway.get("permissions/list")).json.permissions).toHaveLength(1);
    await press("Yes: Revoke");
    await shows("revoked");
    expect(world.cli(command).status).toBe(4);
  });

  it("answers what an agent was refused in the last hour, and why", async () => {
    const world = createWorld({ config: { agents: { entries: { coder: {} } } } });
    world.cli(["approvals", "denylist", "add", "basename", "--all-agents"]);
    world.cli(["exec", "--agent", "coder", "--", "basename", MARKUP]);
    world.cli(["exec", "--agent", "coder", "--", "uname"]);
    world.cli(["exec", "--", "basename", "of-main"]);
    const { page, main, press, follow, shows, expectInert } = await openConsole(world);
    await follow("Audit");
    await shows("of-main");
    await main.getByRole("combobox", { name: "Agent" }).selectOption("coder");
    await press("Last hour");
    await shows("uname");
    await main.getByLabel("Only refusals").check();
    await page.reload();
    await shows("matches the denylist entry");
    expect(await main.locator("summary").count()).toBe(1);
    await main.locator("summary").click();
    await shows("agent:coder:main");
    await shows(MARKUP);
    await expectInert();
    await press("Verify the log");
    await shows("is whole");
  });

  it("shows the chosen agent's sessions, and asks before it ends one or revokes a node", async () => {
    const world = createWorld({ config: { agents: { entries: { coder: {} } } } });
    for (const agent of ["main", "coder"]) await connectClient(world, { args: ["--agent", agent] });
    const { gateway, main, press, visit, shows, expectInert } = await openConsole(world);
    await visit({ page: "sessions", agent: "coder" });
    await shows("agent:coder:");
    expect(await main.innerText()).not.toContain("agent:main:");
    await main.getByRole("button", { name: "End" }).dblclick({ delay: 150 });
    await shows("End this session?");
    expect(world.json("sessions", "list").sessions).toHaveLength(2);
    await press("Yes: End");
    await eventually(() => expect(world.json("sessions", "list").sessions.map(({ agent }) => agent)).toEqual(["main"]));

    await scriptedNode(gateway, "mac");
    await visit({ page: "nodes" });
    await shows("connected");
    await main.getByRole("button", { name: "Revoke" }).dblclick({ delay: 150 });
    await shows("Revoke this node?");
    expect(world.json("nodes", "list").nodes[0].status).toBe("paired");
    await press("Yes: Revoke");
    await shows("revoked");
    await expectInert();
  });
});
