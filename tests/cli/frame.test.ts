import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";
import stringWidth from "string-width";
import { expect, it } from "vitest";
import { findCommand, loadAllCommands } from "../../src/doors/cli/commands/index.js";
import { CATALOG } from "../../src/operations/catalog.js";
import { loadHandler } from "../../src/operations/handlers.js";
import { invoke } from "../../src/operations/invoke.js";
import { has } from "../support/parts.js";
import { tempDir, writeFiles } from "../support/temp.js";
import { cliFile, createWorld, projectDir, skillMd } from "../support/world.js";

it("refuses every grant operation to agents and nodes, before it looks at the input", async () => {
  const world = createWorld();
  const grants = CATALOG.filter(({ authority }) => authority === "grant");
  expect(grants.map(({ id }) => id)).toEqual(expect.arrayContaining(["config.set", "trust", "approvals.resolve", "skills.link"]));
  for (const principal of [
    { kind: "agent", agentId: "main" },
    { kind: "node", nodeId: "n" },
  ]) {
    const context = await world.context({ principal });
    for (const operation of grants)
      await expect(invoke(context, operation, {}), operation.id).rejects.toMatchObject({ code: "operator_only" });
  }
});

it("gives every operation its own id and a handler, and every command its own name and an example", async () => {
  expect(new Set(CATALOG.map(({ id }) => id)).size).toBe(CATALOG.length);
  for (const operation of CATALOG) expect(await loadHandler(operation), operation.id).toBeTypeOf("function");
  const commands = await loadAllCommands();
  expect(new Set(commands.map(({ name }) => name)).size).toBe(commands.length);
  for (const { name, example } of commands) expect(example.startsWith(name), name).toBe(true);
  for (const command of commands) expect((await findCommand(command.name.split(" ")))?.name, command.name).toBe(command.name);
});

it.each([
  [["skils"], '"skills"'],
  [["skills", "lsit"], '"list"'],
  [["skills", "scan"], '"skillmoat scan"'],
  [["skills", "list", "--eligble"], '"--eligible"'],
  [["skills", "info", "hello_wrld"], '"hello-world"'],
])("suggests what %j meant", (args, meant) => {
  const { status, json } = createWorld().cli([...args, "--json"]);
  expect([status, json.error.hint]).toEqual([2, expect.stringContaining(`Did you mean ${meant}`)]);
});

it("aligns Chinese in tables, and lets no control character through", () => {
  const files = {
    "ws/skills/a/SKILL.md": skillMd("中文技能"),
    "ws/skills/b/SKILL.md": '---\ndescription: "\\e[2J\\u202E"\n---\n',
  };
  const { stdout } = createWorld({ files }).cli(["skills", "list"]);
  const columns = stdout
    .split("\n")
    .filter((line) => / ready {2}/.test(line))
    .map((line) => stringWidth(line.slice(0, line.indexOf(" ready "))));
  expect(new Set(columns).size).toBe(1);
  expect(stdout).toContain("\\u001b[2J\\u202e");
});

it.skipIf(!has("util-linux"))("shows a person the plan by category, with the command that applies it", () => {
  const world = createWorld({ files: { "d/a.pdf": "", "d/b.png": "" } });
  const command = `${process.execPath} ${cliFile} run download_archiver --target_dir d`;
  const shown = execFileSync("script", ["-qec", command, "/dev/null"], {
    cwd: world.root,
    env: { ...world.env, NO_COLOR: "1" },
    encoding: "utf8",
  });
  expect(shown).toMatch(/documents\/pdf\/ \(1\)\s+a\.pdf\s+images\/ \(1\)\s+b\.png.*To apply: skillmoat apply run_\w+/s);
});

it("returns from the library what the commands print", async () => {
  const world = createWorld({ files: { "d/a.pdf": "" } });
  const { openSkillmoat, SkillmoatError } = await import(path.join(projectDir, "dist/index.js"));
  const moat = await openSkillmoat({ workspace: world.workspace, env: world.env });
  expect(await moat.skills.list()).toStrictEqual(world.json("skills", "list"));
  const preview = await moat.run("download_archiver", { target_dir: world.at("d") });
  expect([(await moat.apply(preview.run.id)).moved, (await moat.undo()).restored]).toEqual([1, 1]);
  await expect(moat.run("nothing")).rejects.toBeInstanceOf(SkillmoatError);
  await moat.close();
});

it.skipIf(!has("bubblewrap"))("runs a skill from a worker thread, with no warning", () => {
  const world = createWorld({ files: { "d/a.pdf": "" } });
  const inWorker = `const { openSkillmoat } = require(${JSON.stringify(path.join(projectDir, "dist/index.cjs"))});
    openSkillmoat().then(async (moat) => {
      console.log((await moat.run("download_archiver", { target_dir: ${JSON.stringify(world.at("d"))} })).processed);
      await moat.close();
    });`;
  const program = "new (require('node:worker_threads').Worker)(process.argv[1], { eval: true })";
  const ended = spawnSync(process.execPath, ["-e", program, inWorker], { env: world.env, encoding: "utf8" });
  expect(ended).toMatchObject({ status: 0, stdout: "1\n", stderr: "" });
});

it("gives the library's onNotice the text and nothing else", async () => {
  const world = createWorld({ files: { "d/a.pdf": "" } });
  const { openSkillmoat } = await import(path.join(projectDir, "dist/index.js"));
  const notices = [];
  // With no programs on PATH there is no sandbox, of which a run warns.
  const env = { ...world.env, PATH: world.at("bin") };
  const moat = await openSkillmoat({ env, onNotice: (...given) => notices.push(given) });
  await moat.run("download_archiver", { target_dir: world.at("d") });
  await moat.close();
  expect(notices).toEqual([[expect.stringContaining("runs without a sandbox")]]);
});

it("catches an import against the layers", () => {
  const source = writeFiles(tempDir(), {
    "core/base/a.ts": 'import { x } from "../../doors/cli/b.js";\n',
    "doors/cli/b.ts": 'await import("node:child_process");\n',
  });
  const { status, stderr } = spawnSync(process.execPath, [path.join(projectDir, "scripts/check-layers.mjs"), source], {
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/base may not import doors\/cli.*only core\/base\/child-process/s)]);
});

it.each([
  ["skills in", "info install"],
  ["run down", "download_archiver"],
  ["run download_archiver --ta", "--target-dir"],
  ["skills new x --lang p", "python"],
  ["skills info h", "hello-world"],
])("completes %j in bash", (typed, offered) => {
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${cliFile}" "$@"\n`;
  const world = createWorld({ files: { "bin/skillmoat": launcher, "ws/skills/a/SKILL.md": skillMd("h$(id)") } });
  const script = `eval "$(skillmoat completion bash)"; COMP_WORDS=(skillmoat ${typed}); COMP_CWORD=${typed.split(" ").length}; _skillmoat; echo "\${COMPREPLY[*]}"`;
  expect(execFileSync("bash", ["--norc", "-c", script], { env: world.env, encoding: "utf8" })).toBe(`${offered}\n`);
});
