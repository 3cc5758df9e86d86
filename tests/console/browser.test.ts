import { describe, expect, it } from "vitest";
import { hasChromium } from "../support/browser.js";
import { eventually, startGateway } from "../support/gateway.js";
import { createWorld } from "../support/world.js";
import { openConsole, press } from "./page.js";

describe.skipIf(!hasChromium)("the console in a browser", () => {
  it("keeps eight tabs live on one stream, also after the first one closes, and logs them out together", async () => {
    const world = createWorld();
    const { gateway, page, shows } = await openConsole(world);
    await shows("Nothing waits for you");
    const tabs = [];
    for (let index = 0; index < 7; index++) {
      const tab = await page.context().newPage();
      await tab.goto(gateway.url);
      await tab.getByText("Nothing waits for you").waitFor();
      tabs.push(tab);
    }
    world.cli(["exec", "--", "uname"]);
    for (const tab of [page, ...tabs]) await tab.getByText("uname", { exact: true }).waitFor();
    await page.close();
    world.cli(["exec", "--", "id"]);
    for (const tab of tabs) await tab.getByText("id", { exact: true }).waitFor();
    await tabs[0].getByRole("button", { name: "More" }).click();
    await tabs[0].getByRole("button", { name: "Log out" }).click();
    for (const tab of tabs) await tab.getByRole("heading", { name: "Log in" }).waitFor();
  });

  it("says how to get back in when the gateway stops, a login ends or a link is spent", async () => {
    const world = createWorld();
    const { gateway, page, main, follow, shows } = await openConsole(world);
    await shows("Nothing waits for you");
    gateway.child.kill("SIGKILL");
    await gateway.done;
    await shows("Start it with skillmoat gateway");
    await follow("Skills");
    await shows("Waiting for the gateway");
    const restarted = await startGateway(world, { port: Number(new URL(gateway.url).port) });
    await shows("download_archiver");
    await eventually(async () => expect(await main.getByRole("alert").count()).toBe(0));

    (await world.context()).store.run("UPDATE gateway_tokens SET expires_at = 1 WHERE role = 'console'");
    await shows("Your login has ended.");
    await shows("skillmoat gateway link");
    const second = await page.context().newPage();
    await second.goto(gateway.loginUrl);
    await second.getByText("That link has been used").waitFor();
    await second.goto(restarted.loginUrl);
    await shows("download_archiver");
  });

  it("fits a phone with targets of 44 px, keeps its bar on one line at 900 px, and goes dark", async () => {
    const world = createWorld();
    world.cli(["exec", "--", "uname", "x".repeat(200)]);
    const { page, visit, shows } = await openConsole(world, { viewport: { width: 340, height: 700 } });
    for (const [route, text] of [
      [{ page: "inbox" }, "Allow once"],
      [{ page: "skills" }, "download_archiver"],
      [{ page: "skills", subject: "download_archiver", tab: "access" }, "Environment"],
      [{ page: "runs", tab: "new" }, "target_dir"],
      [{ page: "permissions" }, "Nothing yet"],
      [{ page: "audit" }, "uname"],
    ]) {
      await visit(route);
      await shows(text);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), text).toBe(340);
      const controls = page.locator(":is(button, select, summary, .tab, .name, .button, .check, [type=text]):visible");
      const small = await controls.evaluateAll((all) =>
        all.filter(({ offsetHeight, offsetWidth }) => Math.min(offsetHeight, offsetWidth) < 44).map(({ outerHTML }) => outerHTML),
      );
      expect(small).toEqual([]);
    }
    await page.setViewportSize({ width: 900, height: 700 });
    expect((await page.getByRole("banner").boundingBox()).height).toBeLessThan(60);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await press(page, "More");
    await press(page, "Dark");
    expect(await background()).not.toBe(light);
  });
});
