import { execSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { connectClient } from "../mcp/client.js";
import { hasChromium } from "../support/browser.js";
import { hasBubblewrap } from "../support/engines.js";
import { eventually } from "../support/gateway.js";
import { has } from "../support/parts.js";
import { readTree } from "../support/temp.js";
import { createWorld } from "../support/world.js";
import { MARKUP, openConsole } from "./page.js";

const ONE_PIXEL_GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

/** A real MCP client works in `~/p`, and a person has the console open. */
async function agentAtWork(files) {
  const world = createWorld({ files });
  const { call } = await connectClient(world, { args: ["--project"], cwd: world.at("home/p") });
  async function asksToApply(command) {
    const { id } = (await call("exec", { command })).draft;
    expect((await call("run_apply", { id })).status).toBe("needs_approval");
    return id;
  }
  return { world, call, asksToApply, onDisk: () => readTree(world.at("home/p")), ...(await openConsole(world)) };
}

describe.skipIf(!hasChromium || !hasBubblewrap)("a draft in the console", () => {
  it("goes from an MCP client through the browser's approval to the disk, and back by Undo", async () => {
    const { call, asksToApply, onDisk, cards, press, shows, expectInert } = await agentAtWork({
      [`home/p/${MARKUP}`]: "old\n",
      "home/p/gone.txt": "bye\n",
    });
    const before = onDisk();
    const id = await asksToApply(
      `echo '${MARKUP}' >'${MARKUP}'; rm gone.txt; echo all: >Makefile; ln -s '/${MARKUP}' link
       echo ${ONE_PIXEL_GIF} | base64 -d >dot.gif; printf '<svg onload=alert(3)>\\0' >fake.png`,
    );
    await shows("Agent main wants to change ~/p: 6 files (4 added, 1 modified, 1 deleted). You can undo it.");
    await shows("It deletes 1 file: gone.txt");
    await shows("Makefile can act outside the sandbox later");
    await shows(`+${MARKUP}`);
    await shows("Not a picture, despite its name.");
    await eventually(async () => expect(await cards.locator("img").evaluate((image) => image.naturalWidth)).toBe(1));
    await expectInert();
    expect(onDisk()).toEqual(before);

    await cards.getByRole("button", { name: "Approve and apply" }).dblclick({ delay: 150 });
    await shows("Applied: 6 files changed.");
    expect(onDisk()).toMatchObject({ [MARKUP]: `${MARKUP}\n`, Makefile: "all:\n" });
    expect(await call("run_apply", { id })).toMatchObject({ status: "success", run: { id, status: "applied" } });
    await press("Undo");
    await shows("Undone.");
    expect(onDisk()).toEqual(before);
  });

  it("says which file someone else changed, and applies the files that stay ticked", async () => {
    const { world, asksToApply, onDisk, main, press, follow, shows } = await agentAtWork({
      "home/p/a.txt": "a",
      "home/p/sub/b.txt": "b",
      "home/p/sub/c.txt": "c",
    });
    await asksToApply("for f in a.txt sub/*; do printf new >$f; done");
    fs.writeFileSync(world.at("home/p/sub/b.txt"), "mine");
    await press("Approve and apply");
    await shows("sub/b.txt. Nothing was changed. Untick those files");
    expect(await main.innerText()).not.toContain("--only");
    await main.getByRole("checkbox", { name: "Apply b.txt" }).uncheck();
    await press("Apply 2 of 3");
    await shows("Applied: 2 files changed.");
    expect(onDisk()).toMatchObject({ "a.txt": "new", "sub/b.txt": "mine", "sub/c.txt": "new" });
    await follow("Open what was left out");
    await shows("1 file (1 modified)");
  });

  it.skipIf(!has("git"))("leaves out all of a moved repository when one of its files is unticked", async () => {
    const { world, asksToApply, onDisk, main, press, shows } = await agentAtWork({
      "home/p/old/a.txt": "a",
      "home/p/old/b.txt": "b",
    });
    execSync("git init -q", { cwd: world.at("home/p/old"), env: world.env });
    await asksToApply("mv old new; echo x >other.txt");
    const tick = (name) => main.getByRole("checkbox", { name: `Apply ${name}` });
    await tick("a.txt").uncheck();
    await shows("new can only be moved whole");
    expect(await tick("b.txt").isChecked()).toBe(false);
    await tick("b.txt").check();
    expect(await tick("a.txt").isChecked()).toBe(true);
    await tick("a.txt").uncheck();
    await press(await main.getByRole("button", { name: /^Apply 1 of/ }).innerText());
    await shows("Applied: 1 file changed.");
    expect(onDisk()).toMatchObject({ "old/a.txt": "a", "old/b.txt": "b", "other.txt": "x\n" });
    expect(fs.existsSync(world.at("home/p/new"))).toBe(false);
  });

  it("offers no Apply for content that was not on screen", async () => {
    const { call, asksToApply, onDisk, main, cards, press, follow, shows } = await agentAtWork({ "home/p/keep.txt": "k" });
    await asksToApply("echo 1 >one.txt");
    await shows("+1");
    await call("exec", { command: "echo 2 >two.txt" });
    await shows("It was withdrawn", cards);
    await follow("Open the run");
    await shows("2 files (2 added)");
    await call("exec", { command: "rm keep.txt" });
    await shows("The draft has changed since you opened it.");
    expect(await main.getByRole("button", { name: "Apply" }).count()).toBe(0);
    await press("Show it as it is now");
    await shows("It deletes 1 file");
    await press("Apply");
    await shows("Applied: 3 files changed.");
    expect(Object.keys(onDisk())).toEqual(["one.txt", "two.txt"]);
  });

  it("lists all of a large draft a part at a time, and only the part that the agent asks for", async () => {
    const { world, call, gateway, onDisk, main, press, shows } = await agentAtWork({ "home/p/": "" });
    const command = "for d in a b c; do mkdir $d; for n in $(seq 300); do echo $d$n >$d/$n.txt; done; done";
    const { id } = (await call("exec", { command })).draft;
    await gateway.post("runs/apply", { id, only: ["a", "b"] }, world.json("gateway", "token", "create", "agent").token);
    await shows("600 files (600 added)");
    await shows("+a1");
    expect(await main.getByRole("checkbox").count()).toBe(3);
    await press("b");
    await shows("+b1");
    await shows("Show more (250 left)");
    await main.getByRole("checkbox", { name: "Apply a", exact: true }).uncheck();
    await press("Apply 300 of 600");
    await shows("Applied: 300 files changed.");
    expect(new Set(Object.keys(onDisk()).map((file) => file[0]))).toEqual(new Set(["b"]));
  });
});
