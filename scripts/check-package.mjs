// Tries the committed project as a newcomer gets it: a fresh clone, a packed file and a git URL.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { projectDir } from "./build-state.mjs";

const MAX_INSTALLED_MB = 60;

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-package-")));
process.once("exit", () => fs.rmSync(root, { recursive: true, force: true }));
const at = (...parts) => path.join(root, ...parts);
const file = at("home/Downloads/项目资料.pdf");
const tidied = at("home/Downloads/documents/pdf/项目资料.pdf");
fs.mkdirSync(path.dirname(file), { recursive: true });
fs.writeFileSync(file, "");

const npmSetting = (name) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(SKILLMOAT_|OPENCLAW_|INIT_CWD|GIT_|XDG_)/.test(name))),
  HOME: at("home"),
  // `doctor` must not reach an engine of this machine.
  DOCKER_HOST: `unix://${at("no-engine.sock")}`,
  CONTAINER_HOST: `unix://${at("no-engine.sock")}`,
  npm_config_cache: npmSetting("cache"),
  npm_config_userconfig: npmSetting("userconfig"),
  npm_config_prefix: at("global"),
  npm_config_audit: "false",
};
env.PATH = `${at("global/bin")}${path.delimiter}${env.PATH}`;
const shell = (command, cwd) =>
  execFileSync("sh", ["-ec", command], { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/** Every shell block of a page but its `npm test`, which CI runs by itself. */
function commandsOf(page) {
  const blocks = [...fs.readFileSync(at("clone", page), "utf8").matchAll(/^```sh\n(.*?)^```/gms)];
  return blocks
    .flatMap(([, block]) => block.trim().split("\n"))
    .map((line) => line.replace(/\s+#.*/, ""))
    .filter((line) => line !== "npm test");
}

/** The README installs a published skill. Git is sent to a local repository of the same shape instead. */
function standInForPublishedSkills() {
  fs.mkdirSync(at("published/skills/pdf"), { recursive: true });
  fs.writeFileSync(at("published/skills/pdf/SKILL.md"), "---\nname: pdf\ndescription: Merges PDFs.\n---\nMerge them.\n");
  shell("git init -q && git add . && git -c user.name=CI -c user.email=ci@example.invalid commit -qm Skills", at("published"));
  shell(`git config --global 'url.${pathToFileURL(at("published"))}.insteadOf' https://github.com/anthropics/skills`, root);
}

function checkClone() {
  execFileSync("git", ["clone", "--quiet", projectDir, at("clone")], { stdio: "ignore" });
  const [mainJob, ...others] = commandsOf("README.md");
  assert.deepEqual(commandsOf("README.zh-CN.md"), [mainJob, ...others], "both READMEs give the same commands");
  assert.ok(shell(mainJob, at("clone")).includes(tidied), "the main job shows its plan");
  for (const command of others) shell(command, at("clone"));
  // The rest of the guide needs an agent host, and is run by tests/docs.
  const installSteps = commandsOf("docs/getting-started.md").filter((line) => line.startsWith("npm "));
  for (const command of installSteps) shell(command, at("clone"));
  assert.ok(fs.existsSync(file), "the README's commands leave the folder as it was");
  console.log(`fresh clone: ${others.length + 1} README commands work`);
}

async function checkConsole(command) {
  const gateway = spawn(command, ["gateway", "--json", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const { url } = JSON.parse((await once(gateway.stdout, "data"))[0]);
    for (const page of ["/", "/app.js", "/app.css"]) assert.equal((await fetch(url + page)).status, 200, page);
  } finally {
    gateway.kill();
    await once(gateway, "exit");
  }
}

async function checkInstall(label, source) {
  const project = at(label);
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, "package.json"), '{ "type": "module", "private": true }');
  shell(`npm install '${source}'`, project);
  const megabytes = Number.parseInt(shell("du -sm node_modules", project), 10);
  assert.ok(megabytes < MAX_INSTALLED_MB, `${megabytes} MB installed`);
  const command = path.join(project, "node_modules/.bin/skillmoat");
  shell(`${command} run download_archiver --target_dir ~/Downloads --apply && test -f '${tidied}' && ${command} undo`, project);
  shell(`${command} skills new ${label} --typed && ${command} skills test ${label}`, project);
  await checkConsole(command);
  shell(
    `node --input-type=module -e 'import { openSkillmoat as open } from "skillmoat"; await (await open()).runs.list()'`,
    project,
  );
  fs.copyFileSync(path.join(projectDir, "tests/compatibility/records/program.mts"), path.join(project, "program.mts"));
  const tools = at("clone/node_modules");
  shell(
    `${tools}/.bin/tsc --noEmit --strict --module nodenext --types node --typeRoots ${tools}/@types program.mts >&2`,
    project,
  );
  console.log(`${label}: the main job, the console and the types work; ${megabytes} MB installed`);
}

standInForPublishedSkills();
checkClone();
await checkInstall("packed", at("clone", shell("npm pack --silent", at("clone")).trim()));
await checkInstall("git", `git+${pathToFileURL(at("clone"))}`);
