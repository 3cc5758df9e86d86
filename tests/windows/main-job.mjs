import assert from "node:assert/strict";
import { test } from "node:test";
import { createWorld } from "./world.mjs";

test("the README's main job: preview, apply and undo", (t) => {
  const world = createWorld(t, { files: { "home/Downloads/项目资料.pdf": "text" } });
  const preview = world.json("run", "download_archiver", "--target_dir", "~/Downloads");
  assert.equal(preview.items[0].target, world.at("home/Downloads/documents/pdf/项目资料.pdf"));
  assert.ok(world.has("home/Downloads/项目资料.pdf"));
  assert.equal(world.json("apply", preview.run.id).moved, 1);
  assert.equal(world.read("home/Downloads/documents/pdf/项目资料.pdf"), "text");
  assert.equal(world.cli(["undo"]).status, 0);
  assert.equal(world.read("home/Downloads/项目资料.pdf"), "text");
  assert.ok(!world.has("home/Downloads/documents"));
});

test("what needs a sandbox is refused, and names WSL 2", (t) => {
  const world = createWorld(t, { files: { "bin/docker.cmd": "@echo called > %~dp0called" } });
  const command = ["--", "node", "-e", "require('fs').writeFileSync('ran', '')"];
  assert.match(JSON.stringify(world.json("exec", "--session", "other", ...command)), /WSL 2/);
  assert.match(JSON.stringify(world.json("try", ...command)), /WSL 2/);
  assert.match(world.json("sandbox", "build").error.hint, /WSL 2/);
  assert.match(world.json("doctor").findings.find(({ code }) => code === "sandbox_unavailable").fix, /wsl --install/);
  assert.ok(!world.has("ws/ran") && !world.has("bin/called"));
});

test("a new typed skill runs without the sandbox only when told to", (t) => {
  const world = createWorld(t);
  assert.equal(world.cli(["skills", "new", "counter", "--typed"]).status, 0);
  const refused = world.cli(["--json", "run", "counter", "--target_dir", "."]);
  assert.equal(refused.status, 3, refused.stdout);
  assert.match(refused.json.error.hint, /WSL 2.*\n.*--no-sandbox/);
  assert.equal(world.json("run", "counter", "--target_dir", ".", "--no-sandbox").status, "success");
});

test("a driver that does not load names the Visual C++ runtime", (t) => {
  const failing = "process.dlopen = () => { throw new Error('The specified module could not be found.'); };";
  const world = createWorld(t, { files: { "ws/no-runtime.cjs": failing } });
  const { json } = world.cli(["--json", "runs", "list"], { env: { NODE_OPTIONS: "--require ./no-runtime.cjs" } });
  assert.equal(json.error.code, "sqlite_unavailable");
  assert.match(json.error.hint, /VCRedist/);
});
