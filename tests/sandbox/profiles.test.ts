import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { seatbeltPolicy } from "../../src/guard/sandbox/backends/seatbelt-policy.js";
import { ruleAgainst } from "../../src/guard/sandbox/profile/path-rules.js";
import { protectedPaths } from "../../src/guard/sandbox/profile/protected-paths.js";
import { sandboxesTypedSkills, sandboxSettings } from "../../src/guard/sandbox/profile/settings.js";
import { sessionProfile } from "../../src/guard/sandbox/session-profile.js";
import { typedProfile } from "../../src/guard/sandbox/typed-profile.js";
import { createWorld } from "../support/world.js";

describe("protected paths", () => {
  it.each([
    ["home/Downloads/a.pdf", true, true],
    ["home/.sshx", true, true],
    ["home/.ssh/id", false, false],
    ["home/.skillmoat", false, false],
    ["home/.openclaw/openclaw.json", false, false],
    ["home/.openclaw/workspace/notes.md", true, true],
    ["home/.skillmoat/skills/a", true, false],
    ["ws/.agents/skills/a", true, false],
    ["home/.bashrc", true, false],
  ])("%s: read %s, write %s", async (file, read, write) => {
    const world = createWorld();
    const rules = protectedPaths(await world.context());
    expect(["read", "write"].map((use) => ruleAgainst(rules, world.at(file), use) === undefined)).toEqual([read, write]);
  });

  it("are refused as path inputs, by their name or through a link", async () => {
    const world = createWorld({ files: { "home/.ssh/": "" } });
    fs.symlinkSync(world.at("home/.ssh"), world.at("ws/link"));
    const context = await world.context();
    const profile = (readOnly, writable) => () =>
      typedProfile(context, { folder: world.at("bin"), readOnly, writable, network: "none" });
    for (const file of [world.at("home/.ssh"), world.at("ws/link"), "/", "/proc/self"])
      expect(profile([file], [])).toThrow("no skill may see");
    expect(profile([], [world.at("ws/skills/new")])).toThrow("no skill may change");
    expect(profile([], [world.at("ws/.agents")])).toThrow("may not create");
    expect(profile([world.at("ws/skills")], [world.at("ws/out")])).not.toThrow();
  });
});

describe("settings", () => {
  it("lay an agent's over the defaults, except for a shared sandbox", async () => {
    const docker = (name) => ({ image: name, binds: [`/${name}:/${name}`] });
    const entries = { own: { sandbox: { docker: docker("b") } }, shared: { sandbox: { scope: "shared", docker: docker("b") } } };
    const world = createWorld({ config: { agents: { defaults: { sandbox: { docker: docker("a") } }, entries } } });
    expect(sandboxSettings(await world.context({ agent: "own" })).docker).toEqual({ image: "b", binds: ["/a:/a", "/b:/b"] });
    expect(sandboxSettings(await world.context({ agent: "shared" })).docker).toEqual(docker("a"));
  });

  it("let only skillmoat's own file take typed skills out of the sandbox", async () => {
    const off = { skills: { typed: { sandbox: false } }, agents: { defaults: { sandbox: { mode: "off" } } } };
    const world = createWorld({ files: { "home/.openclaw/openclaw.json": JSON.stringify(off) } });
    expect(sandboxesTypedSkills(await world.context())).toBe(true);
    world.setConfig(off);
    expect(sandboxesTypedSkills(await world.context())).toBe(false);
  });
});

// Seatbelt itself needs macOS, so only the text of its policy is checked.
describe("the Seatbelt policy", () => {
  it("denies by default, quotes paths, and locks skill roots after opening the workspace", async () => {
    const config = { agents: { defaults: { sandbox: { backend: "seatbelt", workspaceAccess: "rw" } } } };
    const world = createWorld({ config, files: { 'my "ws"/': "" } });
    const profile = sessionProfile(await world.context({ workspace: 'my "ws"' }), { skillFolders: [] });
    const run = { tempDir: "/private/tmp/run/tmp", toolsDir: "/private/tmp/run/bin" };
    const lines = seatbeltPolicy(profile, run).split("\n");
    const quoted = `${world.root}/my \\"ws\\"`;
    const opened = lines.indexOf(`(allow file-write* (subpath "${quoted}"))`);
    expect([lines[1], profile.cwd, opened > 0]).toEqual(["(deny default)", world.at('my "ws"'), true]);
    expect(lines.indexOf(`(deny file-write* (subpath "${quoted}/skills"))`)).toBeGreaterThan(opened);
    expect(lines[lines.indexOf("(deny process-info*)") + 1]).toBe("(allow signal process-info* (target same-sandbox))");
    expect(lines).toContain("(deny system-fcntl (fcntl-command 80 110))");
    expect(["none", "all"].map((network) => seatbeltPolicy({ ...profile, network }, run).includes("network-outbound"))).toEqual([
      false,
      true,
    ]);
    const behindProxy = seatbeltPolicy(profile, { ...run, proxy: { port: 4321, hasHosts: false } }).split("\n");
    expect(behindProxy.filter((line) => line.includes("network"))).toEqual([
      '(allow network-outbound (remote tcp4 "localhost:4321"))',
    ]);
  });
});
