import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { literal } from "../../src/guard/policy/analysis.js";
import { digestPattern } from "../../src/guard/policy/arg-pattern.js";
import { matchesGlob } from "../../src/guard/policy/glob.js";
import { admittingRules, compileRules } from "../../src/guard/policy/rules.js";
import { allowRuleWarning } from "../../src/guard/policy/warnings.js";
import { RUNTIME_HOOKS } from "../../src/operations/open-runtime.js";
import { makeWorld, type Setting } from "./world.js";

function decider() {
  const world = makeWorld();
  return {
    ...world,
    decision: async (command: string | string[], setting: Setting) => (await world.judge(command, setting)).decision,
  };
}

describe("globs", () => {
  test("agree with the regular expression that defines them", () => {
    const text = (alphabet: string) => fc.string({ unit: fc.constantFrom(...alphabet), maxLength: 8 });
    const forms: Record<string, string> = { "*": "[^/]*", "?": "[^/]" };
    fc.assert(
      fc.property(text("a文/*?"), text("a文/"), (glob, subject) => {
        const expression = new RegExp(`^${glob.replace(/\*+|\?/g, (token) => forms[token] ?? ".*")}$`);
        expect(matchesGlob(glob, subject)).toBe(expression.test(subject));
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test("and argument patterns that would hang a backtracking matcher end with a miss", async () => {
    expect(matchesGlob(`${"*a".repeat(40)}*b*`, "a".repeat(4000))).toBe(false);
    const allow = [{ pattern: "tool", argPattern: "^(a+)+$" }];
    expect(await decider().decision(["tool", `${"a".repeat(50_000)}!`], { allow })).toBe("ask");
  });
});

describe("the allowlist", () => {
  test("matches a name only when it was typed without a path, and a path by where it really leads", async () => {
    const { decision, root, workspace, addProgram } = decider();
    addProgram("work/tool");
    fs.symlinkSync(path.join(root, "bin/evil"), path.join(workspace, "scripts/link"));
    expect(await decision(["tool"], { allow: ["t??l"] })).toBe("allow");
    expect(await decision(["./tool"], { allow: ["tool"] })).toBe("ask");
    expect(await decision(["tool"], { allow: ["~/bin/*"] })).toBe("allow");
    expect(await decision(["scripts/a.sh"], { allow: ["~/*"] })).toBe("ask");
    expect(await decision(["scripts/a.sh"], { allow: ["~/**"] })).toBe("allow");
    expect(await decision(["scripts/link"], { allow: ["scripts/*"] })).toBe("ask");
    expect(await decision(["cat"], { allow: ["/bin/cat"] })).toBe("allow");
  });

  test("holds a relative pattern only inside the workspace", async () => {
    const { decision, addProgram } = decider();
    addProgram("outside/scripts/a.sh");
    expect(await decision("cd ../outside && scripts/a.sh", { allow: ["scripts/*"] })).toBe("ask");
  });

  test("does not take a file that is named like a wrapper or a safe bin for one", async () => {
    const { decision, addProgram } = decider();
    for (const name of ["env", "head", "sh", "true"]) addProgram(`bin/${name}`);
    for (const argv of [["env", "tool"], ["head"], ["sh", "-c", "tool"], ["true"]]) {
      expect(await decision(argv, { allow: ["tool"] })).toBe("ask");
    }
  });

  test("applies an argument pattern to known arguments only, and a broken one misses", async () => {
    const { decision } = decider();
    const allow = [{ pattern: "git", argPattern: "^(status|log)( |$)" }];
    expect(await decision("git status -s", { allow })).toBe("allow");
    expect(await decision("git push", { allow })).toBe("ask");
    expect(await decision("git status $x", { allow })).toBe("ask");
    expect(await decision("git push", { allow: [...allow, "git"] })).toBe("allow");
    expect(await decision("git status", { allow: [{ pattern: "git", argPattern: "(" }] })).toBe("ask");
  });

  test("ignores case and the kind of slash on Windows", async () => {
    const systemView = { env: {}, homeDir: "C:\\Users\\u", platform: "win32" as const };
    const program = { path: "", realPath: "C:\\Users\\u\\Bin\\GH.exe", system: false, aliases: [] };
    const call = { name: "GH.exe", args: [literal("x")], cwd: undefined, program, role: "program" as const };
    const rules = compileRules([{ pattern: "gh" }, { pattern: "~\\bin\\*.EXE" }, { pattern: "c:/other/*" }], systemView);
    const admitting = await admittingRules(rules, call, { systemView, workspaceDir: "D:\\w" });
    expect(admitting.map((rule) => rule.pattern)).toEqual(["gh", "~\\bin\\*.EXE"]);
  });

  test.each(["*", "**", "/**", "**/*", "/usr/bin/*", "python3", "/bin/bash", "git status"])("warns of %s", async (pattern) => {
    expect(await allowRuleWarning({ pattern })).toContain(pattern);
  });

  test("does not warn of narrow rules", async () => {
    for (const rule of [{ pattern: "git" }, { pattern: "~/bin/*" }, { pattern: "python3", argPattern: "^tools/a\\.py$" }]) {
      expect(await allowRuleWarning(rule)).toBeUndefined();
    }
  });
});

describe("the denylist", () => {
  test("beats every way of being allowed, under any name of the program", async () => {
    const { decision, root, workspace } = decider();
    fs.symlinkSync(path.join(root, "bin/evil"), path.join(workspace, "innocent"));
    for (const command of ["evil", `${root}/bin/evil`, "./innocent", "sh ../bin/evil"]) {
      expect(await decision(command, { allow: ["*"], deny: ["evil"] })).toBe("deny");
    }
    expect(await decision("head", { deny: ["head"] })).toBe("deny");
  });

  test("asks where it cannot tell, even under full security", async () => {
    const { decision } = decider();
    const setting: Setting = { security: "full", deny: [{ pattern: "git", argPattern: "^push.*--force" }] };
    expect(await decision("git push 'a\nb' --force", setting)).toBe("deny");
    expect(await decision("git push > log", setting)).toBe("allow");
    expect(await decision("git $x", setting)).toBe("ask");
    expect(await decision("$x push --force", setting)).toBe("ask");
    expect(await decision("$x push --force", { security: "full" })).toBe("allow");
    expect(await decision("git log", { security: "full", deny: [{ pattern: "git", argPattern: "(?=x)" }] })).toBe("ask");
  });
});

describe("settings", () => {
  test.each([
    ["deny", "on-miss", "deny", "deny"],
    ["allowlist", "off", "allow", "deny"],
    ["allowlist", "on-miss", "allow", "ask"],
    ["allowlist", "always", "ask", "ask"],
    ["full", "on-miss", "allow", "allow"],
    ["full", "always", "ask", "ask"],
  ] as const)("security %s with ask %s: a match gives %s and a miss %s", async (security, ask, onMatch, onMiss) => {
    const { decision } = decider();
    const setting = { security, ask, allow: ["tool"] };
    expect([await decision("tool", setting), await decision("evil", setting)]).toEqual([onMatch, onMiss]);
  });

  test("askFallback never lets through what only a person may allow", async () => {
    const { judge } = decider();
    const unanswered = async (text: string, setting: Setting) =>
      (await judge(text, { allow: ["tool"], ...setting })).runsUnanswered;
    expect(await unanswered("evil", {})).toBe(false);
    expect(await unanswered("evil", { askFallback: "full" })).toBe(true);
    expect(await unanswered("evil", { askFallback: "allowlist" })).toBe(false);
    expect(await unanswered("tool", { askFallback: "allowlist", ask: "always" })).toBe(true);
    expect(await unanswered("evil", { askFallback: "allowlist", ask: "always", security: "full" })).toBe(false);
    expect(await unanswered("node -e 1", { askFallback: "full", strictInlineEval: true })).toBe(false);
    expect(await unanswered("evil", { askFallback: "full", policyContext: { confinement: "escape" } })).toBe(false);
  });

  test("strictInlineEval: false makes inline code an ordinary argument", async () => {
    const { decision } = decider();
    expect(await decision("node -e 1", { allow: ["node"], strictInlineEval: false })).toBe("allow");
    expect(await decision("node -e 1", { strictInlineEval: false })).toBe("ask");
  });

  test("a custom safe bin needs a profile, and a code runner never is one", async () => {
    const { decision } = decider();
    const safeBins = {
      names: ["grep", "tac", "nl", "awk"],
      profiles: { nl: { allowedValueFlags: ["-w"] }, awk: { maxPositional: 1 } },
    };
    const commands = ["grep -i -e x", "nl -w 3", "grep x", "grep -r -e x", "tac", "nl -w /etc", "awk 1", "head"];
    const decisions = await Promise.all(commands.map((command) => decision(command, { safeBins })));
    expect(decisions).toEqual(["allow", "allow", "ask", "ask", "ask", "ask", "ask", "ask"]);
  });

  test("programs that skills declare pass by bare name, but no shell or interpreter", async () => {
    const { decision, root } = decider();
    const policyContext = { skillPrograms: ["tool", "python3", "bash", "env", "npx"] };
    expect(await decision("tool x", { policyContext })).toBe("allow");
    for (const command of [`${root}/bin/tool`, "python3 a.sh", "bash a.sh", "env", "npx x"]) {
      expect(await decision(command, { policyContext })).toBe("ask");
    }
  });

  test("skillmoat itself may be run to read, never to grant", async () => {
    const { decision, workspace } = decider();
    const setting: Setting = {
      allow: ["*"],
      policyContext: { ownFiles: [path.join(workspace, "a.sh")], onlyReads: RUNTIME_HOOKS.onlyReads },
    };
    expect(await decision("skillmoat --json skills list", setting)).toBe("allow");
    const grants = [
      "skillmoat approvals resolve x allow-once",
      "env node a.sh config set a b",
      "npx -y skillmoat@1 trust",
      "skillmoat $x",
    ];
    for (const command of grants) expect(await decision(command, setting)).toBe("deny");
  });
});

describe("remembered rules", () => {
  test("use OpenClaw's digest of the folder and arguments", () => {
    const digest = createHash("sha256").update(["2", "/w", "1", "3", "文", ""].join("\0")).digest("hex");
    expect(digestPattern("/w", ["文"])).toBe(`sha256:cwd-argv:v1:${digest}`);
  });

  test("name the inner command, and admit only the same call of the same code", async () => {
    const { judge, decision, root, workspace } = decider();
    const { remember: allow = [] } = await judge(["sh", "-c", "env tool a && bash a.sh"]);
    expect(allow.map((rule) => rule.pattern)).toEqual([path.join(root, "bin/tool"), path.join(workspace, "a.sh")]);
    expect(await decision("tool a; bash a.sh", { allow })).toBe("allow");
    for (const other of ["tool b", "cd ws && tool a", "sh -c evil"]) expect(await decision(other, { allow })).toBe("ask");
    fs.appendFileSync(path.join(workspace, "a.sh"), "evil\n");
    expect(await decision("bash a.sh", { allow })).toBe("ask");
  });

  test.each(["python3 -c 1", "tool $x", "tool > out", "missing"])("are not made for %s", async (text) => {
    expect(await decider().judge(text)).toMatchObject({ decision: "ask", remember: [] });
  });
});
