import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Env } from "../base/find-program.js";

/** What skillmoat knows of the process that it runs in. It is passed in, so that an embedder or a test can supply its own. */
export interface Machine {
  env: Env;
  cwd: string;
  homeDir: string;
  platform: NodeJS.Platform;
  /** The installed package, which holds the bundled skills. */
  packageDir: string;
}

export function currentMachine(env: Env = process.env, cwd: string = process.cwd()): Machine {
  const namedHome = process.platform === "win32" ? env.USERPROFILE : env.HOME;
  return { env, cwd, homeDir: path.resolve(namedHome || os.homedir()), platform: process.platform, packageDir: findPackageDir() };
}

function findPackageDir(): string {
  let folder = import.meta.dirname;
  while (!fs.existsSync(path.join(folder, "package.json")) && folder !== path.dirname(folder)) folder = path.dirname(folder);
  return folder;
}

export function packageVersion(machine: Machine): string {
  return (JSON.parse(fs.readFileSync(path.join(machine.packageDir, "package.json"), "utf8")) as { version: string }).version;
}
