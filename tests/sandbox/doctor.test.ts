import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { createWorld, skillMd, withFaults } from "../support/world.js";

/** Engines that are down, so that no test asks one that the machine may have. */
const files = { "bin/docker": "#!/bin/sh\necho not running >&2; exit 1\n", "bin/podman": "#!/bin/sh\nexit 1\n" };
const codes = ({ findings }) => findings.map(({ code }) => code).filter((code) => code !== "running_as_root");

describe.skipIf(!hasBubblewrap)("doctor", () => {
  it("shows the safe defaults and the back ends that work", () => {
    const report = createWorld({ files }).json("doctor");
    expect(report.policy).toMatchObject({ security: "allowlist", ask: "on-miss", askFallback: "deny", autoAllowSkills: false });
    expect(report.backends.map(({ backend, available }) => [backend, available])).toEqual([
      ["bubblewrap", true],
      ["docker", false],
      ["podman", false],
    ]);
    expect(codes(report)).toEqual([]);
  });

  it("says when Koffi does not load", () => {
    const { json } = createWorld({ files }).cli(["doctor", "--json"], withFaults({ NO_KOFFI: "1" }));
    expect(codes(json)).toEqual(["koffi_missing"]);
  });

  it("names risky settings, with fixes that work and without a secret", () => {
    const world = createWorld({
      files: { ...files, "ws/skills/demo/SKILL.md": skillMd("demo", 'metadata: {"openclaw": {"primaryEnv": "DEMO_KEY"}}') },
      config: {
        tools: { exec: { security: "full", askFallback: "full" } },
        skills: { typed: { sandbox: false }, entries: { demo: { apiKey: "sk-0123456789" } } },
        agents: { defaults: { sandbox: { docker: { network: "bridge" } } }, entries: { ops: { sandbox: { mode: "off" } } } },
      },
    });
    fs.chmodSync(world.stateDir, 0o700);
    const report = world.json("doctor");
    expect(codes(report).sort()).toEqual([
      "ask_fallback_full",
      "key_in_config",
      "sandbox_network",
      "sandbox_off",
      "security_full",
      "typed_sandbox_off",
    ]);
    expect(JSON.stringify(report)).not.toContain("sk-0123456789");
    for (const { fix } of report.findings)
      if (fix.startsWith("skillmoat ")) world.cli(fix.split(" ").slice(1), { input: "sk-0123456789" });
    expect(codes(world.json("doctor"))).toEqual([]);
  });
});
