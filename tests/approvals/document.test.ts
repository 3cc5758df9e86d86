import fs from "node:fs";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { effectivePolicy } from "../../src/guard/rules/effective-policy.js";
import { execSettings, execWorld } from "../exec/world.js";
import { readTree } from "../support/temp.js";

const OPENCLAW_DOCUMENT = {
  version: 1,
  socket: { path: "~/.openclaw/exec-approvals.sock", token: "channel-token" },
  defaults: { ask: "on-miss" },
  agents: {
    default: { allowlist: ["tool"] },
    "*": { allowlist: [{ pattern: "other", argPattern: "^ok$", id: "1", lastUsedAt: 1 }], mcpTools: [] },
  },
};
const decisionsOf = (world, ...commands) =>
  commands.map((command) => world.json("approvals", "check", "--command", command).decision);

describe("the effective policy", () => {
  test.each([
    ["is safe by default", {}, {}, { security: "allowlist", ask: "on-miss", askFallback: "deny", autoAllowSkills: false }],
    ["treats auto as ask", execSettings({ mode: "auto" }), {}, { security: "allowlist", ask: "on-miss" }],
    ["follows the document where config is silent", {}, { defaults: { security: "full" } }, { security: "full" }],
    [
      "takes the stricter of both",
      execSettings({ mode: "full" }),
      { agents: { main: { security: "allowlist", ask: "always" } } },
      { security: "allowlist", ask: "always" },
    ],
    ["takes the stricter of mode and security", execSettings({ mode: "full", security: "deny" }), {}, { security: "deny" }],
    [
      "prefers the agent's config",
      execSettings({ mode: "deny" }, { agents: { list: [{ id: "main", ...execSettings({ mode: "full" }) }] } }),
      {},
      { security: "full", ask: "off" },
    ],
    [
      "prefers the agent's section to * and defaults",
      {},
      {
        defaults: { ask: "off", security: "deny" },
        agents: { "*": { ask: "always", security: "full" }, main: { ask: "on-miss" } },
      },
      { ask: "on-miss", security: "full" },
    ],
  ])("%s", async (_name, config, document, expected) => {
    const world = execWorld({ config, files: { "home/.skillmoat/approvals.json": JSON.stringify(document) } });
    expect(effectivePolicy(await world.context())).toMatchObject(expected);
  });

  test("follows an edit at once in a live process", async () => {
    const world = execWorld();
    const context = await world.context();
    expect(effectivePolicy(context).denylist.size).toBe(0);
    world.json("approvals", "denylist", "add", "tool", "--all-agents");
    expect(effectivePolicy(context).denylist.size).toBe(1);
  });
});

describe("rules", () => {
  test("are added, listed and removed per agent", () => {
    const world = execWorld();
    world.allow("tool", "--arg-pattern", "^a");
    world.allow("tool", "--arg-pattern", "^a");
    expect(world.json("approvals", "allowlist", "list").entries).toEqual([{ pattern: "tool", argPattern: "^a", agent: "main" }]);
    expect(decisionsOf(world, "tool a", "tool b")).toEqual(["allow", "ask"]);
    expect(world.json("--agent", "b", "approvals", "check", "--", "tool", "a").decision).toBe("ask");
    expect(world.json("approvals", "allowlist", "remove", "tool").removed).toHaveLength(1);
    expect(world.json("approvals", "allowlist", "remove", "tool").error.code).toBe("rule_not_found");
    expect([world.started(), world.json("approvals", "list").pending]).toEqual([[], []]);
  });

  test("warn where they admit everything, and are refused where they can't work", () => {
    const world = execWorld();
    expect(world.cli(["approvals", "allowlist", "add", "**"]).stderr).toContain("admits every program");
    fs.symlinkSync("tool", world.at("bin/link"));
    expect(world.allow(world.at("bin/link")).warnings).toEqual([expect.stringContaining(world.at("bin/tool"))]);
    for (const broken of ["(", "(?=a)", "(a{1000}){1000}"])
      expect(world.allow("tool", "--arg-pattern", broken).error.code).toBe("invalid_pattern");
  });

  test("that are added at the same moment are all kept", async () => {
    const world = execWorld();
    await Promise.all([..."abcdef"].map((name) => world.start(["approvals", "allowlist", "add", name]).done));
    expect(world.json("approvals", "allowlist", "list").entries).toHaveLength(6);
  });
});

describe("the document", () => {
  const text = JSON.stringify(OPENCLAW_DOCUMENT, null, 2);

  test.each([
    ["plain", text],
    ["with a BOM and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["in UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
  ])("is set from OpenClaw's shape, %s", (_form, content) => {
    const world = execWorld({ files: { "doc.json": content } });
    expect(world.json("approvals", "set", "--file", "doc.json").rules).toBe(2);
    expect(decisionsOf(world, "tool x", "other ok", "other no")).toEqual(["allow", "allow", "ask"]);
    const { socket: _socket, ...kept } = OPENCLAW_DOCUMENT;
    expect(world.json("approvals", "get")).toEqual({
      ...kept,
      agents: { main: { allowlist: [{ pattern: "tool" }] }, "*": kept.agents["*"] },
    });
  });

  test("is imported from OpenClaw's database, which stays as it was, and adds to what is here", () => {
    const world = execWorld({ files: { "home/.openclaw/state/": "" } });
    const database = new Database(world.at("home/.openclaw/state/openclaw.sqlite"));
    database.exec("PRAGMA journal_mode = WAL; CREATE TABLE exec_approvals_config (config_key TEXT, raw_json TEXT)");
    database.prepare("INSERT INTO exec_approvals_config VALUES ('current', ?)").run([text]);
    const before = readTree(world.at("home/.openclaw"));
    world.allow("hostname");
    expect(world.json("approvals", "import").rules).toBe(2);
    expect(readTree(world.at("home/.openclaw"))).toEqual(before);
    expect(decisionsOf(world, "tool", "hostname")).toEqual(["allow", "allow"]);
    database.close();
  });

  test("is imported from OpenClaw's older file", () => {
    const world = execWorld();
    expect(world.json("approvals", "import").error.code).toBe("nothing_to_import");
    world.write({ "home/.openclaw/exec-approvals.json": text });
    expect(world.json("approvals", "import").rules).toBe(2);
  });

  test.each([
    ["{", "invalid_approvals"],
    ['{"defaults": {"security": "yolo"}}', "invalid_approvals"],
    ['{"agents": {"main": {"denylist": [{"patern": "rm"}]}}}', "invalid_approvals"],
    ['{"version": 2}', "newer_format"],
  ])("%s is refused, and while it is in force nothing runs", (broken, code) => {
    const world = execWorld({
      config: execSettings({ mode: "full" }),
      files: { "bad.json": broken, "home/.skillmoat/approvals.json": broken },
    });
    expect(world.json("approvals", "set", "--file", "bad.json").error.code).toBe(code);
    expect(world.exec("--", "tool")).toMatchObject({ exit: 2, error: { code } });
    expect(world.allow("tool").error.code).toBe(code);
    expect(fs.readFileSync(world.at("home/.skillmoat/approvals.json"), "utf8")).toBe(broken);
  });
});
