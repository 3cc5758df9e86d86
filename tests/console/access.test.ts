import { describe, expect, it } from "vitest";
import { hasPip, skillWorld, startIndex, wheel } from "../environments/support.js";
import { connectClient } from "../mcp/client.js";
import { KEY, networkWorld } from "../network/servers.js";
import { hasChromium } from "../support/browser.js";
import { has } from "../support/parts.js";
import { createWorld } from "../support/world.js";
import { openConsole, press } from "./page.js";

describe.skipIf(!hasChromium || !has("bubblewrap", "curl"))("a skill's access in the console", () => {
  it("allows a blocked host from its card, and the audit says why it was blocked", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    const fetchSite = () => world.demo("curl -fsS https://a.invalid/");
    await fetchSite();
    const { cards, visit, shows } = await openConsole(world);
    await shows("wants demo to connect to a.invalid.");
    await shows("curl -fsS https://a.invalid/");
    await press(cards, "Always allow");
    await shows("Allowed from now on.");
    expect((await fetchSite()).stdout).toBe("hello from a.invalid");
    await visit({ page: "permissions" });
    await shows("Let demo connect to a.invalid");
    await visit({ page: "audit", action: "network", state: "refused" });
    await shows("a.invalid is not");
  });

  it("does not take a wrapped agent's connection for the person's own", async () => {
    const world = await networkWorld();
    await world.site("a.invalid");
    const wrapped = ["wrap", "--folder", world.at("work"), "--", "curl", "-fsS", "https://a.invalid/"];
    await world.start(wrapped, { stdio: ["ignore", "pipe", "pipe"] }).done;
    const { shows } = await openConsole(world);
    await shows("Agent main wants");
  });

  it("stores a key that goes only to its host, adds a host, and deletes the key", async () => {
    const world = await networkWorld();
    const site = await world.site("a.invalid");
    const { page, main, press, visit, shows } = await openConsole(world);
    await visit({ page: "skills", subject: "demo", tab: "access" });
    await main.getByLabel("Variable").fill("SITE_KEY");
    await main.getByLabel("The key", { exact: true }).fill(KEY);
    await main.getByLabel("The hosts that it is for").fill("a.invalid");
    await press("Save key");
    await shows("The key goes only to a.invalid.");
    const { stdout } = await world.demo('curl -fsS -H "x-key: $SITE_KEY" https://a.invalid/; echo " $SITE_KEY" | rev');
    expect([site.requests[0].headers["x-key"], [...stdout].reverse().join("").includes(KEY)]).toEqual([KEY, false]);
    expect(await page.content()).not.toContain(KEY);

    await main.getByLabel("A host, such as").fill("b.invalid");
    await press("Allow host");
    await shows("Let demo connect to b.invalid");
    await press("Delete");
    await press("Yes: Delete");
    await main.getByText("The key goes only to").waitFor({ state: "detached" });
    expect(world.json("secrets", "list").secrets).toEqual([]);
  });

  it("lets an agent show a skill a folder that was allowed on its page", async () => {
    const world = createWorld({ files: { "home/Downloads/a.pdf": "" } });
    const { main, press, visit, shows } = await openConsole(world);
    await visit({ page: "skills", subject: "download_archiver", tab: "access" });
    await main.getByLabel("A folder, such as").fill("~/Downloads");
    await press("Allow folder");
    await shows("Let download_archiver read");
    const { call } = await connectClient(world);
    expect(await call("download_archiver", { target_dir: "~/Downloads" })).toMatchObject({ status: "success", processed: 1 });
  });

  it.skipIf(!hasPip)("shows a skill's packages before it installs them", async () => {
    const index = await startIndex([wheel("alpha", "1.0", { requires: ["beta"] }), wheel("beta", "1.0")]);
    const world = skillWorld({ "requirements.txt": "alpha\n" }, { settings: index.settings });
    const { press, follow, visit, shows } = await openConsole(world);
    await visit({ page: "skills", subject: "tool" });
    await follow("Set it up under Access.");
    await press("Set up");
    await shows("beta");
    expect(world.status()).toBe("missing");
    await press("Install these");
    await shows("Its environment is ready.");
    expect(world.status()).toBe("ready");
  });
});
