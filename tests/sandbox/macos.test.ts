// Layouts that a Mac has, made from files.
import fs from "node:fs";
import { expect, it } from "vitest";
import { machinePrograms } from "../../src/guard/sandbox/profile/machine-programs.js";
import { openRegistry } from "../../src/supply/registry/connection.js";
import { createWorld } from "../support/world.js";

it("an interpreter from Homebrew brings Homebrew's libraries, even where only a link to it is on PATH", () => {
  const world = createWorld({ files: { "brew/Cellar/ruby/3.4.1/bin/ruby": "#!/bin/sh\n" } });
  fs.symlinkSync(world.at("brew/Cellar/ruby/3.4.1/bin/ruby"), world.at("bin/ruby"));
  const search = { env: { PATH: world.at("bin") }, homeDir: world.home, untrusted: [], isHidden: () => false };
  expect(machinePrograms(search).installations).toContain(world.at("brew"));
});

it("ClawHub's login is read from where its client saves it on each system", async () => {
  const registry = "https://hub.invalid";
  const login = (token) => JSON.stringify({ registry, token });
  const world = createWorld({
    files: { "home/Library/Application Support/clawhub/config.json": login("mac"), "xdg/clawhub/config.json": login("xdg") },
  });
  world.env.XDG_CONFIG_HOME = world.at("xdg");
  const context = await world.context();
  const tokenOn = (platform) => openRegistry({ ...context, machine: { ...context.machine, platform } }, { flag: registry }).token;
  expect(["darwin", "linux"].map(tokenOn)).toEqual(["mac", "xdg"]);
});
