// The programs that a wrapped agent's sandbox needs beyond the system's: the agent itself, and skillmoat.

import fs from "node:fs";
import path from "node:path";
import { findProgram } from "../../core/base/find-program.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { isSystemPath } from "../../guard/sandbox/profile/machine-programs.js";
import type { DraftView, Mount } from "../../guard/sandbox/profile/profile.js";
import type { Connection } from "../hosts/connections.js";

/**
 * What must be mounted for a program to run. An npm package needs the outermost node_modules around it, which holds its
 * dependencies. Any other program is taken to be one file.
 */
function installationOf(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}

function ownFiles({ node, cli }: Connection["launcher"]): string[] {
  const packageDir = path.dirname(path.dirname(cli));
  const installation = installationOf(packageDir);
  if (installation !== packageDir) return [node, installation];
  const parts = ["package.json", "dist", "node_modules", "skills", "plugins"].map((name) => path.join(packageDir, name));
  return [node, ...parts];
}

/** The command line that starts the agent inside, and the mounts that it needs. */
export function programsFor(
  context: Context,
  [command = "", ...args]: readonly string[],
  launchers: readonly Connection["launcher"][],
  { layers }: DraftView,
): { argv: string[]; mounts: Mount[] } {
  const found = findProgram(command.includes("/") ? path.resolve(context.machine.cwd, command) : command, context.machine.env);
  const isShown = (file: string): boolean => isSystemPath(file) || layers.some(({ folder }) => isInside(folder, file));
  const program = found === undefined || isShown(realPathOf(found)) ? undefined : realPathOf(found);
  const needed = launchers.flatMap(ownFiles);
  if (program !== undefined) needed.push(installationOf(program));
  const mounts = [...new Set(needed)]
    .filter((file) => fs.existsSync(file) && !isShown(file))
    .map((target): Mount => {
      const kind = fs.statSync(target).isDirectory() ? "folder" : "file";
      return { source: realPathOf(target), target, access: "ro", kind, role: "tools" };
    });
  return { argv: [program ?? command, ...args], mounts };
}
