import type { Context } from "../../core/context/context.js";
import { installedIn, workDirsOf } from "../../supply/install/installed.js";
import { shortOrigin } from "../../supply/install/lockfile.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsInstalled } from "./operations.js";

export function listInstalled(context: Context, { global }: InputOf<typeof skillsInstalled>): ResultOf<typeof skillsInstalled> {
  const all = workDirsOf(context, global).flatMap(installedIn);
  return {
    skills: all.map(({ key, folder, source, version }) => ({ name: key, path: folder, source: shortOrigin(source), version })),
  };
}
