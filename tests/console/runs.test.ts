import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { connectClient } from "../mcp/client.js";
import { hasChromium } from "../support/browser.js";
import { hasBubblewrap } from "../support/engines.js";
import { readTree } from "../support/temp.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld } from "../support/world.js";
import { isInView, MARKUP, manyFiles, openConsole, press } from "./page.js";

const preview = (world, folder) => world.json("run", "download_archiver", "--target_dir", folder).run.id;

describe.skipIf(!hasChromium || !hasBubblewrap)("runs in the console", () => {
  it("keeps the form, with each error beside its field, until there is a plan", async () => {
    const world = createWorld({ files: { [`home/${MARKUP}/${MARKUP}.pdf`]: "a", "home/empty/": "" } });
    const { page, main, press, follow, shows, expectInert } = await openConsole(world);
    await follow("Runs");
    await press("Run a skill");
    const folder = main.getByLabel("target_dir");
    for (const [typed, error] of [
      ["", "needs the input target_dir"],
      ["~/nope", "does not exist"],
      ["Downloads", "such as ~/Downloads"],
      ["~/empty", "nothing to do"],
      ["~/.skillmoat", "no skill may see"],
    ]) {
      await folder.fill(typed);
      await press("Preview");
      await shows(error, main.locator("#error-target_dir"));
      expect(await folder.inputValue()).toBe(typed);
      expect(await main.innerText()).not.toMatch(/--help|\?base=/);
    }
    await folder.fill(`~/${MARKUP} `);
    await main.getByLabel("max_files").fill("many");
    await press("Preview");
    await shows("must be a whole number", main.locator("#error-max_files"));
    await main.getByLabel("max_files").fill("１０");
    await press("Preview");
    await shows(`documents/pdf/${MARKUP}.pdf`);
    await expectInert();

    await main.getByRole("button", { name: "Apply" }).dblclick({ delay: 150 });
    await shows("Applied: 1 file changed.");
    expect(Object.keys(readTree(world.at("home", MARKUP)))).toContain(`documents/pdf/${MARKUP}.pdf`);
    await page.goBack();
    expect(await folder.inputValue()).toBe(`~/${MARKUP} `);
  });

  it("puts totals and failures first, and calls a plan failed when every step was", async () => {
    const world = createWorld({ files: { ...manyFiles("some", 120), ...manyFiles("all", 30), "none/": "" } });
    const [some, all, none] = ["some", "all", "none"].map((folder) => preview(world, folder));
    for (let index = 84; index < 120; index++) fs.rmSync(world.at(`some/file-${index}.jpg`));
    for (let index = 0; index < 30; index++) fs.rmSync(world.at(`all/file-${index}.jpg`));
    const { main, press, visit, shows } = await openConsole(world);
    await visit({ page: "runs", subject: some });
    await main.getByRole("button", { name: "Apply" }).evaluate((button) => button.scrollIntoView());
    await press("Apply");
    await shows("Only partly applied: 84 done, 36 failed.");
    expect(await isInView(main.getByRole("alert"))).toBe(true);
    expect(await main.getByRole("row").nth(1).innerText()).toContain("it is no longer there");
    expect(await main.getByRole("row", { name: "failed" }).count()).toBe(36);

    await visit({ page: "runs", subject: all });
    await shows("30 to move");
    await press("Apply");
    await shows("Nothing was applied: all 30 files failed.");
    expect(world.json("runs", "show", all).status).toBe("failed");

    await visit({ page: "runs", subject: none });
    await shows("There is nothing to do.");
    expect(await main.getByRole("button", { name: /Apply|Undo/ }).count()).toBe(0);
  });

  it("says where each file is after an undo, also after a reload", async () => {
    const world = createWorld({ files: { "d/a.jpg": "a", "d/b.jpg": "b" } });
    const id = preview(world, "d");
    world.cli(["apply", id]);
    world.write({ "d/b.jpg": "in the way" });
    const { page, main, press, visit, shows } = await openConsole(world);
    await visit({ page: "runs", subject: id });
    await press("Undo");
    await shows("Partly undone");
    await page.reload();
    await shows("Partly undone: 1 restored, 1 could not be.");
    const rows = (await main.getByRole("row").allInnerTexts()).slice(1).map((row) => row.replace(/\s+/g, " "));
    expect(rows).toEqual(["b.jpg not restored another file is in the way images/b.jpg", "a.jpg restored a.jpg"]);
    fs.rmSync(world.at("d/b.jpg"));
    await press("Undo the rest");
    await shows("Undone.");
    expect(readTree(world.at("d"))).toEqual({ "a.jpg": "a", "b.jpg": "b" });
  });

  it("asks once for an agent's folder and once for its plan, with the summary and buttons first on a phone", async () => {
    const world = createWorld({ files: { ...manyFiles("home/Downloads", 300), "home/Downloads/z.zip.part": "" } });
    const { call } = await connectClient(world);
    const tidy = () => call("download_archiver", { target_dir: "~/Downloads", preview_only: false });
    const { page, cards, shows } = await openConsole(world, { viewport: { width: 360, height: 740 } });
    await tidy();
    await press(cards, "Allow once");
    await shows("Allowed once.");
    const { approvalId } = await tidy();
    expect((await tidy()).approvalId).toBe(approvalId);
    await page.reload();
    await shows("300 to move, 1 left alone");
    expect(await cards.count()).toBe(1);
    expect(await isInView(cards.getByRole("button", { name: "Approve and apply" }))).toBe(true);
    expect(await cards.getByRole("row").first().innerText()).toContain("z.zip.part");
    await press(cards, "Approve and apply");
    await shows("Applied: 300 files changed.");
    expect(await tidy()).toMatchObject({ status: "success", moved: 300 });
    expect(world.json("approvals", "list").pending).toEqual([]);
  });

  it("offers no Apply for a plan that was denied, but does for the person's own preview of the same", async () => {
    const world = createWorld({ files: { "ws/inbox/a.png": "a" } });
    const { call } = await connectClient(world);
    await call("download_archiver", { target_dir: world.at("ws/inbox"), preview_only: false });
    const { main, press, follow, visit, shows } = await openConsole(world);
    await press("Deny");
    await shows("Denied.");
    await follow("Open the run");
    await shows("You denied this");
    expect(await main.getByRole("button", { name: "Apply" }).count()).toBe(0);
    expect(world.json("apply").error.message).toBe("No preview waits to be applied.");
    await visit({ page: "runs", subject: world.json("run", "download_archiver", "--target_dir", "ws/inbox").run.id });
    await press("Apply");
    await shows("Applied: 1 file changed.");
  });

  it("shows a skill's fields, items, errors and log as text", async () => {
    const code = `const m = ${JSON.stringify(MARKUP)}; console.error(m);
      print({ status: "partial", items: [{ source: m, target: m, op: m, reason: m }, null], errors: [{ file: m, message: m }, m, null] });`;
    const manifest = `inputs:\n  a: { type: string, description: "${MARKUP}", enum: ["${MARKUP}"], default: "${MARKUP}" }`;
    const world = createWorld({ files: typedSkill("odd", code, manifest) });
    const { press, visit, shows, expectInert } = await openConsole(world);
    await visit({ page: "skills", subject: "odd", tab: "run" });
    await shows(MARKUP);
    await expectInert();
    await press("Preview");
    await shows("This skill makes its own changes.");
    await shows(`Log\n${MARKUP}`);
    await expectInert();
  });
});
