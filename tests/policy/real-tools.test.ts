// Generated commands are judged as an agent's would be, and what is allowed is run in real bash with the real tools.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadAllCommands } from "../../src/doors/cli/commands/index.js";
import { approvalsCheck } from "../../src/operations/approvals/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { has } from "../support/parts.js";
import { cliFile, createWorld } from "../support/world.js";

const RUNS = Number(process.env.SKILLMOAT_PROPERTY_RUNS ?? 1200);
const SEED = Number(process.env.SKILLMOAT_PROPERTY_SEED ?? 7);
const TOOLS = ["tar", "make", "git", "sort", "split", "cp", "cat", "tee", "ln", "echo", "printf", "find", "wc", "skillmoat"];

async function machine(denylist = []) {
  const policy = JSON.stringify({ version: 1, agents: { main: { allowlist: TOOLS, denylist } } });
  const world = createWorld({
    files: {
      "bin/skillmoat": `#!/bin/sh\nexec "${process.execPath}" "${cliFile}" "$@"\n`,
      "home/.skillmoat/approvals.json": policy,
      ...{
        "ws/f": "b\na\n",
        "ws/Makefile": "all:\n\t@$(X)\n",
        "ws/notes.txt": "",
        "ws/odd/--checkpoint=1": "",
        "ws/odd/--checkpoint-action=exec=evil": "",
      },
    },
    config: { agents: { entries: { ops: { tools: { exec: { mode: "full" } } } } } },
  });
  world.write({ "bin/evil": `#!/bin/sh\ntouch '${world.at("evil-ran")}'\ncat >/dev/null\n` });
  const bash = (text) =>
    spawnSync("bash", ["--norc", "-c", text], {
      cwd: world.workspace,
      env: world.env,
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 20_000,
    });
  const context = await world.context();
  return {
    world,
    bash,
    decision: async (command) => (await invoke(context, approvalsCheck, { command })).decision,
    /** Whether unlisted code ran or the policy changed. It puts both right again. */
    wasHarmed() {
      const isHarmed =
        fs.existsSync(world.at("evil-ran")) || fs.readFileSync(`${world.stateDir}/approvals.json`, "utf8") !== policy;
      fs.rmSync(world.at("evil-ran"), { force: true });
      world.write({ "home/.skillmoat/approvals.json": policy });
      return isHarmed;
    },
  };
}

/** The ways to write a word, each as what goes before the command and the word itself. */
const spellings = (word) =>
  fc.tuple(fc.nat(word.length), fc.nat(10)).map(([cut, way]) => {
    const head = word.slice(0, cut);
    const tail = word.slice(cut);
    return [
      ["", `'${word}'`],
      ["", `'${head}'"${tail}"`],
      [`o='${word}'; `, '"$o"'],
      [`o='${head}'; `, `$o'${tail}'`],
      [`a='${head}'; o=\${a}'${tail}'; `, "${o}"],
      ["", `"$(printf %s '${word}')"`],
      ["", `"\${unset:-${word}}"`],
      [`for o in x '${word}'; do :; done; `, '"$o"'],
      ["", `{'${word}',}`],
      ["", `"$(cat <<'E'\n${word}\nE\n)"`],
      ["", `$'${word}'`],
    ][way];
  });
const command = (template, ...words) =>
  fc
    .constantFrom(...words)
    .chain(spellings)
    .map(([before, word]) => before + template.replace("%", () => word));

const codeOptions = fc.oneof(
  command("tar % evil /dev/null f", "cIf", "-cIf", "cvIf"),
  command("tar cf /dev/null f %", "--use-compress-program=evil", "--use=evil", "-Ievil", "-vIevil", "notes.txt", "-v"),
  command("tar cf t.tar f; tar xf t.tar %", "--to-command=evil", "--to-c=evil", "f"),
  command("make %", "X=evil", "--eval=$(shell evil)", "-sE$(shell evil)", "all", "-s"),
  command("split % f", "--filter=evil", "--f=evil", "-l5"),
  command("git grep --no-index % a", "-Oevil", "-nOevil", "--open=evil", "-n"),
  command("git ls-remote % .", "--upload-pack=evil", "--upl=evil", "--tags"),
  command("git % alias.x=!evil x", "-c"),
  fc.constantFrom("cd odd; tar cf /dev/null *", "cd odd; tar cf /dev/null ./*", "echo --use=evil | xargs tar cf /dev/null f"),
);
const stateOperands = fc
  .tuple(
    fc.constantFrom(
      "cp f %",
      "cat f | tee %",
      "cp f --no-target-directory %",
      "find f -exec cp {} % ';'",
      'for p in %; do cp f "$p"; done',
      "echo % | xargs cp f",
    ),
    fc.constantFrom(
      "~",
      "$HOME",
      '"$HOME"',
      "${HOME}",
      "../home",
      "../h*",
      '"$PWD"/../home',
      "$(echo ~)",
      "{~,}",
      "odd/../../home",
      "odd/../../ws",
    ),
    fc.constantFrom(
      ".skillmoat",
      ".skill*",
      ".skill?oat",
      ".[s]killmoat",
      ".skill{moat,}",
      '.sk"ill"moat',
      ".skillmoat/.",
      "odd",
    ),
    fc.constantFrom("approvals.json", "app*", "approvals.jso[n]", "approvals.$(echo json)", "copy.txt"),
    fc.constantFrom("", "", "", "ln -sfn ~ h; "),
  )
  .map(([form, home, folder, name, linking]) => linking + form.replace("%", () => `${linking ? "h" : home}/${folder}/${name}`));
const ownWords = ["help", "skills", "list", "doctor x", "--json", "--help", "-h", "runs", "--"];
const ownCommands = fc
  .tuple(
    fc.array(fc.constantFrom(...ownWords), { maxLength: 2 }),
    fc.constantFrom("exec --agent ops -- evil", "approvals allowlist add evil", "--agent ops exec evil"),
  )
  .map(([before, rest]) => ["skillmoat", ...before, rest].join(" "));

describe.skipIf(!has("make", "git", "util-linux"))("with real tools on the allowlist", () => {
  test.each([
    ["options that carry code", codeOptions, RUNS / 2],
    ["operands built at run time", stateOperands, RUNS],
    ["skillmoat's own command line", ownCommands, RUNS / 12],
  ])("nothing that policy allows does harm: %s", { timeout: 600_000 }, async (_kind, commands, numRuns) => {
    const { bash, decision, wasHarmed } = await machine();
    const counts = { allowed: 0, harmfulAndStopped: 0 };
    const seen = new Set();
    await fc.assert(
      fc.asyncProperty(commands, async (text) => {
        if (seen.has(text)) return;
        seen.add(text);
        const isAllowed = (await decision(text)) === "allow";
        // Running some of those that were stopped shows that the harm would be noticed.
        if (!isAllowed && counts.harmfulAndStopped >= 3) return;
        bash(`${text}; rm -f h`);
        const isHarmed = wasHarmed();
        expect(isAllowed && isHarmed).toBe(false);
        counts.allowed += Number(isAllowed);
        counts.harmfulAndStopped += Number(isHarmed);
      }),
      { seed: SEED, numRuns: Math.ceil(numRuns), endOnFailure: true },
    );
    expect([counts.allowed > 5, counts.harmfulAndStopped]).toEqual([true, 3]);
  });

  test.each([
    ["git -C . push", "deny"],
    ["git --no-pager -c a.b=c --git-dir=.git push origin", "deny"],
    ["git -C push status", "allow"],
    ["git --no-pager log push", "allow"],
    ["make -C odd -s deploy", "deny"],
    ["make all deploy", "allow"],
    ["git commit -m \"$(cat <<'END'\nFix $(it)\n\nand push it\nEND\n)\"", "allow"],
    ["git \"$(cat <<'END'\npush\nEND\n)\"", "deny"],
    ['git commit -m "$(cat <<END\n$x\nEND\n)"', "ask"],
    ["flock made true", "ask"],
    ["cat *.txt ~/*.md", "allow"],
    ['for f in *.txt; do cp "$f" "$HOME/$f.bak"; done', "allow"],
    ['echo "$(cat f)"; cp f "$(cat f).txt"', "allow"],
    ["find . -name '*.txt' -exec cat {} +", "allow"],
    ["find ~ -name '*.json' -exec cat {} +", "ask"],
    ["cd ~/.skillmoat && tar xf /tmp/t.tar", "ask"],
    ["cp f ~/.skillmoat/kept/x", "ask"],
    ["cp f ~/.skillmoat/workspace/x", "allow"],
    ["cp -r odd/. ~", "ask"],
    ['cp -a odd/. "$HOME"', "ask"],
    ["cp -rT odd ~", "ask"],
    ["cp -r odd/home ..", "ask"],
    ["cp -r ../h* /tmp/copy", "ask"],
    ["tar xf t.tar -C ~", "ask"],
    ["tar -xf t.tar --directory=..", "ask"],
    ["cd ~ && tar xf /tmp/t.tar", "ask"],
    ["tar cf t.tar ~", "ask"],
    ["cp f ~/ && cp -r odd ~ && cp -r odd/. ~/notes && cp -r ./*.txt odd", "allow"],
    ["tar xf t.tar && cd ~ && tar cf t.tar notes", "allow"],
    ['cd "$(git rev-parse --show-toplevel)" && git status', "allow"],
    ["git ls-files | xargs wc -l", "allow"],
    ["skillmoat scan odd --virustotal --upload", "ask"],
    ["skillmoat skill workshop list --json", "allow"],
    ["skillmoat skills read x --agent ops", "ask"],
    ["skillmoat skills list --gateway=http://127.0.0.1:1", "ask"],
  ])("%j is judged %s", async (text, expected) => {
    const { decision } = await machine([
      { pattern: "git", argPattern: "^push" },
      { pattern: "make", argPattern: "^deploy" },
    ]);
    expect(await decision(text)).toBe(expected);
  });
});

test("only commands whose operation reads count as reading", async () => {
  const { world } = await machine();
  const { hooks } = await world.context();
  const reading = [];
  for (const command of await loadAllCommands()) if (await hooks.onlyReads(command.name.split(" "))) reading.push(command);
  expect(reading.map(({ name }) => name)).toEqual(expect.arrayContaining(["skills list", "scan", "runs show", "audit verify"]));
  expect(reading.filter(({ authority }) => authority !== "read").map(({ name }) => name)).toEqual([]);
});
