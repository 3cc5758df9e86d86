import fs from "node:fs";
import path from "node:path";
import { newId } from "../../core/base/ids.js";
import { statOf } from "../../core/base/paths.js";
import { buildParts, type EnvironmentRecord, programDirsOf } from "../../skills/loading/environments.js";
import { makeFolder, type SetupTask } from "./build-steps.js";
import { writeImportHook, writePythonLaunchers } from "./launchers.js";
import { buildNode, fetchNode } from "./node.js";
import { type Plan, packagesOf } from "./plan.js";
import { buildPython, fetchPython } from "./python.js";
import { savePlan } from "./storage.js";

export type Built = Pick<EnvironmentRecord, "build" | "packages" | "python" | "node" | "programs">;

/** Builds an approved plan in a new folder. Nothing uses the build until the environment's record points to it. */
export async function buildEnvironment(task: SetupTask, plan: Plan, planDir: string): Promise<Built> {
  const { folder, skill, declared } = task;
  const { python, node } = plan;
  const build = newId("build");
  const buildDir = makeFolder(path.join(folder, build));
  const parts = buildParts(buildDir);
  savePlan(buildDir, plan);
  if (python) writePythonLaunchers(buildDir, skill.baseDir, declared, python);
  if (node) writeImportHook(buildDir);

  // Every step with the network comes before the first that runs a package's code.
  task.context.interaction.progress?.("Fetching packages", 1, 3);
  if (python) await fetchPython(task, python, planDir, parts.python);
  if (node) await fetchNode(task, node, parts.node);
  task.context.interaction.progress?.("Installing packages", 2, 3);
  if (python) await buildPython(task, python, planDir, parts.python);
  if (node) await buildNode(task, node, parts.node);
  task.context.interaction.progress?.("Installing packages", 3, 3);

  const programDirs = programDirsOf({ python, node, buildDir }).filter((each) => statOf(each, "link")?.isDirectory());
  const kept = packagesOf(plan).filter(({ role }) => role !== "tool");
  return {
    build,
    packages: kept.map(({ manager, name, version }) => ({ manager, name, version })),
    python: python && { executable: python.executable, version: python.version, installation: python.installation },
    node: node && { version: node.version },
    programs: programDirs.flatMap((each) => fs.readdirSync(each)),
  };
}
