import { spawnSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellQuote } from "../../src/core/base/inert-text.js";
import { makeWorld } from "./world.js";

const RUNS = Number(process.env.SKILLMOAT_PROPERTY_RUNS ?? 2500);
const SEED = Number(process.env.SKILLMOAT_PROPERTY_SEED ?? 7);
const ADMITTED = ["bin/tool", "bin/other", "work/scripts/a.sh", "work/ws/scripts/a.sh"];

/** `form` with each `%` replaced by a generated piece. */
const fill = (forms: string[], piece: fc.Arbitrary<string>) =>
  fc.tuple(fc.constantFrom(...forms), piece, piece).map(([form, ...pieces]) => form.replace(/%/g, () => pieces.pop() ?? ""));
const mostly = (usual: fc.Arbitrary<string>, ...rare: fc.Arbitrary<string>[]) =>
  fc.oneof({ weight: rare.length * 2, arbitrary: usual }, ...rare);

const { script } = fc.letrec<Record<"script" | "command" | "word", string>>((tie) => ({
  word: fc.oneof(
    { maxDepth: 3, depthIdentifier: "shell" },
    fc.constantFrom(
      "a",
      "evil",
      "-v",
      "'$(evil)'",
      "'a[$(evil)]'",
      '"; evil"',
      "\\; evil",
      "$x",
      '"$x"',
      "*",
      "{a,evil}",
      "~",
      "#",
    ),
    fc.constantFrom("2>&1", ">/dev/null", "&>/dev/null evil", "$'\\'; evil #'", "$((x))", "${!x}", "${x@P}", "${a[x]}", "${x:x}"),
    fill(["$(%)", '"$(%)"', "`%`", "<(%)", "${y:-$(%)}", "\"${y:-'$(%)'}\"", "'$(%)'", "\\$(%)", "<<< $(%)"], tie("script")),
  ),
  command: fc.oneof(
    { maxDepth: 3, depthIdentifier: "shell" },
    fc
      .tuple(
        mostly(
          fc.constantFrom("tool", "other", "echo", "scripts/a.sh"),
          fc.constantFrom("evil", "./a.sh", "$x", "test", "printf", "cd", "eval", "read", "export"),
        ),
        fc.array(tie("word"), { maxLength: 2 }),
      )
      .map(([name, words]) => [name, ...words].join(" ")),
    fc.constantFrom(
      "cd ws",
      "cd scripts",
      "cd elsewhere",
      "cd ..",
      "./a.sh",
      "x=evil",
      "x='a[$(evil)]'",
      "PATH=elsewhere",
      "false",
    ),
    fill(
      ["env %", "env A=1 %", "nice %", "timeout 5 %", "command %", "exec %", "A=1 %", "echo evil | xargs %", "! %", "time %"],
      tie("command"),
    ),
    fill(["find . -maxdepth 0 -exec % \\;", "( % )", "{ %; }", "if %; then %; fi", "for x in a evil; do %; done"], tie("script")),
    fill(["case a in a) %;; esac", "tool <<E\n$(%)\nE\n:", "tool <<'E'\n%\nE\n:", "tool() { %; }; tool"], tie("script")),
    fill(["sh -c %", "bash -c %"], tie("script").map(shellQuote)),
  ),
  script: fc.oneof(
    { maxDepth: 3, depthIdentifier: "shell" },
    tie("command"),
    fill(["%; %", "% && %", "% || %", "% | %", "%\n%", "% & %"], tie("command")),
  ),
}));

/** Stray characters are where a parser and a shell are most likely to disagree. */
const damaged = fc
  .tuple(script, fc.nat(), fc.constantFrom(..."'\"`\\$#(){};&|<\n\r ", "\\\n", ""), fc.nat(1))
  .map(([text, at, inserted, removed]) => text.slice(0, at % text.length) + inserted + text.slice((at % text.length) + removed));

test("whatever policy allows starts only allowlisted programs in real bash", { timeout: 600_000 }, async () => {
  const { judge, workspace, env, log } = makeWorld();
  const allow = ["tool", "other", "echo", "printf", "find", "scripts/*"];
  const startedBy = (text: string) => {
    fs.writeFileSync(log, "");
    // Waiting for the pipes to close also waits for background commands.
    spawnSync("bash", ["--norc", "-c", text], { cwd: workspace, env, stdio: ["ignore", "pipe", "pipe"], timeout: 10_000 });
    return fs.readFileSync(log, "utf8").split("\n").filter(Boolean);
  };
  expect(startedBy("tool $(evil)")).toEqual(["bin/evil", "bin/tool"]);

  let startedSomething = 0;
  await fc.assert(
    fc.asyncProperty(fc.oneof(script, damaged), async (text) => {
      if ((await judge(text, { allow })).decision !== "allow") return;
      const started = startedBy(text);
      expect(started.filter((program) => !ADMITTED.includes(program))).toEqual([]);
      if (started.length > 0) startedSomething++;
    }),
    { seed: SEED, numRuns: RUNS },
  );
  expect(startedSomething).toBeGreaterThan(RUNS / 20);
});
