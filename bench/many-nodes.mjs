// Runs many nodes in one process, each with its own state folder. Usage: many-nodes.mjs NODE_MODULE URL ROOT COUNT
import { setMaxListeners } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { projectDir } from "./harness.mjs";

const [nodeModule, gateway, root, count] = process.argv.slice(2);
const { runNode } = createRequire(import.meta.url)(nodeModule);
const { signal } = new AbortController();
setMaxListeners(0, signal);

await Promise.all(
  Array.from({ length: Number(count) }, (_, index) => {
    const homeDir = path.join(root, `node-${index}`);
    fs.mkdirSync(path.join(homeDir, ".skillmoat"), { recursive: true });
    const config = { tools: { exec: { mode: "full" } }, agents: { defaults: { sandbox: { mode: "off" } } } };
    fs.writeFileSync(path.join(homeDir, ".skillmoat", "config.json5"), JSON.stringify(config));
    const machine = {
      env: { HOME: homeDir, PATH: process.env.PATH },
      cwd: homeDir,
      homeDir,
      platform: process.platform,
      packageDir: projectDir,
    };
    const owner = { principal: { kind: "operator" }, interaction: { notice: () => undefined } };
    return runNode(machine, { gateway, name: `n${index}`, owner, signal });
  }),
);
