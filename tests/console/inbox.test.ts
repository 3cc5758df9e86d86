import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { findOrCreateRequest } from "../../src/guard/approvals/requests.js";
import { hasChromium } from "../support/browser.js";
import { eventually } from "../support/gateway.js";
import { createWorld, skillMd } from "../support/world.js";
import { MARKUP, openConsole, press } from "./page.js";

const waitingIn = (world) => world.json("approvals", "list").pending.map(({ summary }) => summary);

describe.skipIf(!hasChromium)("the console's inbox", () => {
  it("gives the first step, then shows a command readably as it arrives, and keeps the keyboard's place", async () => {
    const world = createWorld({ files: { [`ws/${MARKUP}.txt`]: "text" } });
    const { page, cards, shows, expectInert } = await openConsole(world);
    await shows("skillmoat connect");
    const command = ["exec", "--json", "--command", `cat '${MARKUP}.txt'\nuname`];
    expect(world.cli(command).status).toBe(4);
    await shows("It can't be undone.");
    await shows("expires in 30 min");
    expect(await cards.locator("pre").innerText()).toBe(`cat '${MARKUP}.txt'\nuname`);
    await shows(world.at(`ws/${MARKUP}.txt`));
    await expectInert();

    await cards.getByRole("button", { name: "Allow once", disabled: false }).waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    expect(await page.locator(":focus").innerText()).toBe("Allow once");
    await page.keyboard.press("Enter");
    await shows("Allowed once.", page.locator("article:focus"));
    expect(world.cli(command).json.stdout).toContain("text");

    world.cli(["exec", "--", "uname", "\u202Etxt.exe"]);
    await shows("\\u202etxt.exe");
    await press(cards.nth(1), "Deny");
    await shows("Denied. Nothing was done.");
    expect(world.cli(["exec", "--json", "--", "uname", "\u202Etxt.exe"]).status).toBe(3);
  });

  it("answers only the first of two requests on a double click, however slow", async () => {
    const world = createWorld();
    for (const program of ["uname", "id"]) world.cli(["exec", "--", program]);
    const { cards, shows } = await openConsole(world);
    await cards.first().getByRole("button", { name: "Allow once" }).dblclick({ delay: 150 });
    await shows("Allowed once.", cards.first());
    expect(waitingIn(world)).toEqual(["id"]);
  });

  it("ignores a click on a button that has just moved, and the second click of a double click", async () => {
    const world = createWorld();
    world.cli(["exec", "--", "uname"]);
    const { page, cards, shows } = await openConsole(world);
    const allow = cards.getByRole("button", { name: "Allow once", disabled: false });
    await allow.evaluate(async (button) => {
      button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 }));
      const pushesDown = document.createElement("hr");
      button.closest("article").before(pushesDown);
      await new Promise((resolve) => setTimeout(resolve));
      button.click();
    });
    await press(page, "Deny");
    await shows("Denied.");
    expect(world.json("audit", "list", "--action", "approval.resolve").events.map(({ outcome }) => outcome)).toEqual(["deny"]);
  });

  it("says in place that a request expired or was answered elsewhere", async () => {
    const world = createWorld();
    const [first, second] = ["uname", "id"].map((program) => world.json("exec", "--", program).approvalId);
    const { cards, shows } = await openConsole(world);
    await shows("id", cards.nth(1));
    (await world.context()).store.run("UPDATE approval_requests SET expires_at = ? WHERE id = ?", Date.now() - 2000, first);
    world.cli(["approvals", "resolve", second, "deny"]);
    await shows("It expired without an answer", cards.nth(0));
    await shows("Answered elsewhere. Denied.", cards.nth(1));
    expect(await cards.getByRole("button").count()).toBe(0);
  });

  it("has a card for every kind of request, in which nothing supplied is markup", async () => {
    const world = createWorld();
    const context = await world.context({ principal: { kind: "agent", agentId: "main" } });
    const packages = [{ manager: "pip", name: MARKUP, version: MARKUP, isNew: true, role: "build" }];
    for (const [kind, details] of [
      ["host", { host: MARKUP, skill: MARKUP, skillFolder: MARKUP, command: MARKUP }],
      ["packages", { skill: MARKUP, baseDir: MARKUP, packages }],
      ["path", { skill: MARKUP, key: MARKUP, baseDir: MARKUP, paths: [MARKUP] }],
      ["download", { skill: MARKUP }],
      ["of-a-later-release", {}],
    ])
      findOrCreateRequest(context, { kind, digest: kind, summary: MARKUP, details });
    const { cards, shows, expectInert } = await openConsole(world);
    await shows(`Agent main wants ${MARKUP} to connect to ${MARKUP}.`, cards.nth(0));
    await shows(`run their own install code, offline: ${MARKUP}`, cards.nth(1));
    await shows(`wants ${MARKUP} to read ${MARKUP}.`, cards.nth(2));
    await shows(MARKUP, cards.nth(3));
    await shows(MARKUP, cards.nth(4));
    await expectInert();
  });

  it("applies only the revision of a proposal that was read, and says when its name was taken", async () => {
    const world = createWorld();
    const { gateway, cards, shows, expectInert } = await openConsole(world);
    const propose = async (name) =>
      (await gateway.post("workshop/propose-create", { name, description: MARKUP, proposal: `First ${MARKUP}` })).json.id;
    const id = await propose("新技能");
    await cards.getByRole("button", { name: "Review" }).dblclick({ delay: 150 });
    await shows(`+First ${MARKUP}`);
    await gateway.post("workshop/revise", { id, proposal: "Second" });
    await shows("It was revised");
    expect(await cards.getByRole("button", { name: "Approve" }).count()).toBe(0);
    await expectInert();
    await press(cards, "Review");
    await press(cards, "Approve and apply");
    await shows("Applied.");
    expect(fs.readFileSync(world.at("ws/skills/新技能/SKILL.md"), "utf8")).toContain("Second");

    await propose("taken");
    await press(cards.nth(1), "Review");
    world.write({ "ws/skills/taken/SKILL.md": skillMd("taken") });
    await press(cards.nth(1), "Approve and apply");
    await shows("Not applied", cards.nth(1));
  });

  it("notifies a person who looks elsewhere, without the request's content", async () => {
    const world = createWorld();
    const { page, shows } = await openConsole(world, { permissions: ["notifications"] });
    await shows("Stop notifying me");
    await shows("Nothing waits for you");
    await page.evaluate(() => {
      // A page under test always has the focus, and its notifications reach no desktop.
      document.hasFocus = () => false;
      window.shown = [];
      window.Notification = class extends Notification {
        constructor(title, options) {
          super(title, options);
          window.shown.push([this.title, this.body]);
        }
      };
    });
    world.cli(["exec", "--", "uname"]);
    await eventually(async () =>
      expect(await page.evaluate(() => window.shown)).toEqual([["Something waits for your answer", "You · command"]]),
    );
    await eventually(async () => expect(await page.title()).toBe("(1) skillmoat"));
  });
});
