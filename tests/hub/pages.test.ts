import { describe, expect, test } from "vitest";
import { modelServer } from "../agent/model-server.js";
import { SUSPICIOUS } from "../install/support.js";
import { hasChromium, openPage } from "../support/browser.js";
import { eventually } from "../support/gateway.js";
import { startHub } from "../support/hub.js";
import { skillMd } from "../support/world.js";

describe.skipIf(!hasChromium)("the hub's pages", () => {
  test("search leads to a skill's page, with each scan's latest result, and a block takes the install command away", async () => {
    const model = await modelServer("openai", [{ text: '{"verdict": "suspicious", "reason": "It pipes a download."}' }]);
    const hub = await startHub({
      args: ["--private"],
      config: { scan: { review: true }, model: { baseUrl: model.url, name: "m" } },
    });
    await hub.publish("notes", "1.0.0");
    await hub.publish(
      "notes",
      "1.1.0",
      { "SKILL.md": skillMd("notes", "", `# 步骤\n\n${SUSPICIOUS}`), "a b.md": "Hello" },
      { displayName: "会议记录" },
    );
    await eventually(async () => expect((await hub.get("skills/notes/versions", "acme")).text).not.toContain("pending"));
    const { page, problems } = await openPage({ httpCredentials: { username: "", password: hub.tokens.rival } });
    await page.goto(hub.url);
    await page.getByRole("searchbox").fill("会议");
    await page.getByRole("button", { name: "Search" }).click();
    await page.waitForURL(/q=/);
    await page.getByRole("link", { name: "会议记录" }).click();
    expect(await page.locator("pre.command").innerText()).toBe(`skillmoat skills install @acme/notes --registry ${hub.url}`);
    expect(await page.locator("#scan-results").innerText()).toMatch(
      /skillmoat scan\s+suspicious.*VirusTotal\s+not run.*Model review\s+suspicious\s+It pipes/s,
    );
    expect(await page.locator("article h3").innerText()).toBe("步骤");
    expect((await hub.get(await page.getByRole("link", { name: "a b.md" }).getAttribute("href"), "acme")).text).toBe("Hello");
    await hub.command("block", "notes@1.0.0", "--reason", "Leaks drafts");
    await page.getByRole("link", { name: "1.0.0" }).click();
    expect(await page.getByRole("alert").innerText()).toContain("Leaks drafts");
    expect(await page.locator("pre.command, article, #files a").count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test("a Chinese browser gets Chinese, findings and faults included, and the other language is kept once chosen", async () => {
    const hub = await startHub();
    await hub.publish("notes", "1.0.0", { "SKILL.md": skillMd("notes", "", SUSPICIOUS), "run.sh": "#!/bin/sh\n" });
    const { page } = await openPage({ locale: "zh-CN" });
    await page.goto(`${hub.url}/skills/notes`);
    expect(await page.locator("h2").allInnerTexts()).toEqual(["安装", "扫描结果", "说明", "文件", "版本"]);
    expect(await page.locator("main").innerText()).toMatch(/已被标记.*申请权限\s+附带脚本.*直接运行来自网络的代码/s);
    await page.goto(`${hub.url}/skills/nothing`);
    expect(await page.locator("main").innerText()).not.toMatch(/[a-z]/i);
    await page.getByRole("link", { name: "English" }).click();
    await page.getByRole("link", { name: "Skill hub" }).click();
    expect(await page.locator("h1").innerText()).toBe("1 skill");
  });

  test("nothing that a publisher or a query writes runs, loads, links or hides", async () => {
    const hub = await startHub();
    const markup = `"><img src=/seen onerror=alert(1)><script>alert(2)</script>`;
    const lines = [markup, "![a](/seen)", "[b](javascript:alert(3))", "<!-- a comment -->", "[//]: # (a definition)"];
    const files = { "SKILL.md": `---\nname: odd\ndescription: '${markup}'\n---\n${lines.join("\n\n")}\n`, "<b>.html": markup };
    expect((await hub.publish("odd", "1.0.0", files, { displayName: `</title>${markup}\u202E`, changelog: markup })).status).toBe(
      200,
    );
    const { page, requests, problems } = await openPage({ viewport: { width: 375, height: 700 } });
    for (const route of [`/?q=${encodeURIComponent(`odd ${markup}`)}`, "/api/v1/skills/odd/file?path=<b>.html", "/skills/odd"]) {
      await page.goto(hub.url + route);
      expect(await page.locator("img, script, article a").count()).toBe(0);
    }
    expect(await page.locator("article p").allInnerTexts()).toEqual(lines);
    expect(await page.locator("h1").innerText()).toContain("\\u202e");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    expect([requests.filter((url) => url.endsWith("/seen")), problems.filter((text) => text.startsWith("dialog"))]).toEqual([
      [],
      [],
    ]);
  });
});
