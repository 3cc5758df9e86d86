// The launchers and the import hook that skillmoat adds to a build.

import fs from "node:fs";
import path from "node:path";
import { shellQuote } from "../../core/base/inert-text.js";
import type { Declared } from "../../skills/format/declared-packages.js";
import { buildParts } from "../../skills/loading/environments.js";
import { makeFolder } from "./build-steps.js";
import type { PythonPlan } from "./plan.js";
import { UV_LAUNCHER } from "./python-scripts.js";

/** `import` ignores NODE_PATH, so this hook retries a failed import from the environment. */
const IMPORT_HOOK = `const { register, registerHooks } = require("node:module");
const { pathToFileURL } = require("node:url");
const parentURL = pathToFileURL(__dirname + "/node/").href;
function resolve(specifier, context, next) {
  const retry = (error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND" || /^[./]|:/.test(specifier)) throw error;
    return next(specifier, { ...context, parentURL });
  };
  try {
    const found = next(specifier, context);
    return found instanceof Promise ? found.catch(retry) : found;
  } catch (error) {
    return retry(error);
  }
}
const source = "const parentURL = " + JSON.stringify(parentURL) + "; export " + resolve;
if (registerHooks) registerHooks({ resolve });
else if (require("node:worker_threads").isMainThread) register?.("data:text/javascript," + encodeURIComponent(source));
`;

export function writeImportHook(buildDir: string): void {
  fs.writeFileSync(buildParts(buildDir).importHook, IMPORT_HOOK);
}

/** Writes offline launchers for `uv` and `pip`, and a launcher for each command in the skill's pyproject.toml. */
export function writePythonLaunchers(buildDir: string, baseDir: string, declared: Declared, { installer }: PythonPlan): void {
  const parts = buildParts(buildDir);
  const python = shellQuote(path.join(parts.python, "bin/python"));
  const launcher = (name: string, command: string): void =>
    fs.writeFileSync(path.join(makeFolder(parts.launchers), name), `#!/bin/sh\n${command} "$@"\n`, { mode: 0o755 });
  const projects = declared.projects.flatMap((folder) => [path.join(baseDir, folder, "src"), path.join(baseDir, folder)]);
  for (const [name, target] of Object.entries(declared.commands)) {
    const [module, attribute] = target.split(":");
    const code = `import importlib, sys; sys.argv[0] = "${name}"; sys.path[:1] = ${JSON.stringify(projects)}; sys.exit(importlib.import_module("${module}").${attribute}())`;
    launcher(name, `exec ${python} -c ${shellQuote(code)}`);
  }
  const pip = "pip" in installer && installer.pip.endsWith(".whl") ? shellQuote(path.join(installer.pip, "pip")) : "-m pip";
  for (const name of ["pip", "pip3"]) launcher(name, `PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1 exec ${python} ${pip}`);
  const script = path.join(parts.launchers, ".uv.py");
  fs.writeFileSync(script, `SKILL = ${JSON.stringify(baseDir)}\nPROJECTS = ${JSON.stringify(projects)}\n${UV_LAUNCHER}`);
  launcher("uv", `exec ${python} -I ${shellQuote(script)}`);
}
