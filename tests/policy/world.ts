import fs from "node:fs";
import path from "node:path";
import { analyse } from "../../src/guard/policy/analyse.js";
import { decide, type Policy } from "../../src/guard/policy/decide.js";
import { compileRules, type PolicyContext, type Rule } from "../../src/guard/policy/rules.js";
import { DEFAULT_SAFE_BINS } from "../../src/guard/policy/safe-bins.js";
import { localSystemView } from "../../src/guard/rules/system-view.js";
import { tempDir } from "../support/temp.js";

export interface Setting extends Partial<Omit<Policy, "allowlist" | "denylist">> {
  allow?: (string | Rule)[];
  deny?: (string | Rule)[];
  policyContext?: Partial<PolicyContext>;
}

/** A workspace whose programs do nothing but log their own path. */
export function makeWorld() {
  const root = tempDir();
  const log = path.join(root, "started.log");
  const workspace = path.join(root, "work");
  const addProgram = (file: string) => {
    const target = path.join(root, file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, `#!/bin/sh\necho '${file}' >> '${log}'\n`, { mode: 0o755 });
    return target;
  };
  const standIns = ["tool", "other", "evil", "git", "python3", "node", "perl", "zsh", "sudo", "skillmoat", "npx"];
  for (const name of standIns) addProgram(`bin/${name}`);
  for (const file of ["scripts/a.sh", "ws/scripts/a.sh", "elsewhere/a.sh", "a.sh"]) addProgram(`work/${file}`);
  const env = { PATH: `${root}/bin:/usr/bin:/bin`, HOME: root, EXPORTED: "1" };

  async function judge(command: string | string[], { allow = [], deny = [], policyContext, ...settings }: Setting = {}) {
    const systemView = localSystemView(env, root);
    const compile = (rules: (string | Rule)[]) =>
      compileRules(
        rules.map((rule) => (typeof rule === "string" ? { pattern: rule } : rule)),
        systemView,
      );
    const policy: Policy = {
      security: "allowlist",
      ask: "on-miss",
      askFallback: "deny",
      strictInlineEval: undefined,
      safeBins: { names: DEFAULT_SAFE_BINS, profiles: {} },
      allowlist: compile(allow),
      denylist: compile(deny),
      ...settings,
    };
    const analysis = await analyse(typeof command === "string" ? { text: command } : { argv: command }, workspace, systemView);
    return decide(analysis, policy, { systemView, workspaceDir: workspace, ownFiles: [], ...policyContext });
  }
  return { root, workspace, log, env, addProgram, judge };
}
