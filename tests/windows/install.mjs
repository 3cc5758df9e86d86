import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { zipSync } from "fflate";
import { cliFile, createWorld, skillMd } from "./world.mjs";

const hasGit = spawnSync("git", ["--version"]).status === 0;
const namesIn = (world) => world.json("skills", "list").skills.map(({ name }) => name);
const zipOf = (files) => zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));

test("skills link loads a folder in place", (t) => {
  const world = createWorld(t, { files: { "src/notes/SKILL.md": skillMd("notes") } });
  assert.equal(world.json("skills", "link", "..\\src\\notes").target, world.at("src/notes"));
  assert.equal(world.cli(["skills", "link", world.at("src/notes")]).status, 0);
  world.write({ "src/notes/SKILL.md": skillMd("notes", "Edited in place.") });
  assert.match(world.json("skills", "read", "notes").content, /Edited in place/);
});

test("a folder installs, verifies, uninstalls and comes back", (t) => {
  const world = createWorld(t, { files: { "src/notes/SKILL.md": skillMd("notes"), "src/notes/scripts/run.js": "// Nothing." } });
  assert.equal(world.json("skills", "install", "..\\src\\notes", "--yes").path, world.at("ws/skills/notes"));
  assert.equal(world.json("skills", "verify", "notes").ok, true);
  assert.equal(world.cli(["skills", "uninstall", "notes"]).status, 0);
  assert.ok(!world.has("ws/skills/notes"));
  assert.equal(world.cli(["skills", "rollback", "notes"]).status, 0);
  assert.equal(world.json("skills", "read", "notes", "scripts\\run.js").content, "// Nothing.");
});

test("a zip installs by its drive path, unless a name in it means something else on Windows", (t) => {
  const world = createWorld(t);
  world.write({ "good.zip": zipOf({ "notes/SKILL.md": skillMd("notes"), "notes/资料/a.md": "text" }) });
  assert.equal(world.json("skills", "install", world.at("good.zip"), "--yes", "--global").verdict, "clean");
  assert.equal(world.read("home/.skillmoat/skills/notes/资料/a.md"), "text");
  for (const name of ["..\\..\\escaped.md", "SKILL.md:stream", "SKILL.md."]) {
    world.write({ "bad.zip": zipOf({ "SKILL.md": skillMd("bad"), [name]: "text" }) });
    assert.equal(world.cli(["skills", "install", world.at("bad.zip"), "--yes"]).status, 3, name);
  }
  assert.ok(!world.has("ws/skills/bad"));
});

test("a skill is published to a hub, installed and updated", async (t) => {
  const world = createWorld(t, { files: { "src/notes/SKILL.md": skillMd("notes"), "src/notes/docs/a.md": "one" } });
  const onHub = { SKILLMOAT_HOME: world.at("hub") };
  const { token } = world.cli(["--json", "hub", "token", "create", "acme"], { env: onHub }).json;
  const hub = world.start([cliFile, "hub", "serve", "--json", "--port", "0"], onHub);
  const { url } = JSON.parse((await once(hub.stdout, "data"))[0]);
  const env = { CLAWHUB_REGISTRY: url, CLAWHUB_TOKEN: token };
  if (process.env.UNDER_WINE) {
    // Wine 8 refuses TCP keep-alive on a socket that is connecting, which breaks Node's own fetch too.
    world.write({ "ws/wine.cjs": 'require("net").Socket.prototype.setKeepAlive = function () { return this; };' });
    env.NODE_OPTIONS = "--require ./wine.cjs";
  }
  const succeed = (...args) => {
    const { status, stderr } = world.cli(["skills", ...args], { env });
    assert.equal(status, 0, stderr);
  };
  succeed("publish", world.at("src/notes"), "--version", "1.0.0");
  succeed("install", "notes", "--yes");
  world.write({ "src/notes/docs/a.md": "two" });
  succeed("publish", world.at("src/notes"), "--version", "1.1.0");
  succeed("update", "notes", "--yes");
  assert.equal(world.read("ws/skills/notes/docs/a.md"), "two");
  hub.kill();
  await once(hub, "exit");
});

test("a git address installs, or says that git is missing", (t) => {
  const world = createWorld(t, { files: { "repo/skills/notes/SKILL.md": skillMd("notes") } });
  const install = () => world.json("skills", "install", `git:${pathToFileURL(world.at("repo"))}`, "--skill", "notes", "--yes");
  if (!hasGit) {
    t.diagnostic("There is no git here, so only its absence is tested.");
    assert.equal(install().error.code, "git_missing");
    return;
  }
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=CI", "-c", "user.email=ci@example.invalid", ...args], { cwd: world.at("repo") });
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "--message", "Add a skill");
  assert.equal(install().name, "notes");
  assert.ok(namesIn(world).includes("notes"));
});
