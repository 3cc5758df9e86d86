import path from "node:path";
import { inertLine } from "../../core/base/inert-text.js";
import type { Analysis, SystemView } from "../policy/analysis.js";

/** A file that an approval depends on. `path` is the name that the command uses, and `realPath` is what it resolved to. */
export interface BoundFile {
  path: string;
  realPath: string;
  fingerprint: string;
}

/** Every program that the command starts, and every argument or input that names an existing file. */
export function bindFiles({ invocations, inputs }: Analysis, systemView: SystemView): BoundFile[] {
  const named = new Map<string, string>(inputs.map((input) => [input, input]));
  for (const { program, args, cwd = path.sep } of invocations) {
    if (program !== undefined) named.set(program.path, program.realPath);
    for (const operand of args.flatMap(({ value }) => operandsIn(value))) {
      const realPath = systemView.resolve(operand, cwd);
      if (realPath !== undefined) named.set(path.resolve(cwd, operand), realPath);
    }
  }
  return [...named].flatMap(([file, realPath]) => {
    const fingerprint = systemView.fingerprint(realPath);
    return fingerprint === undefined ? [] : [{ path: file, realPath, fingerprint }];
  });
}

/** The file names that an argument may hold: all of it, or the part after `--option=`, `@` or a short option. */
export function operandsIn(argument: string | undefined): string[] {
  if (!argument) return [];
  const forms = [argument, argument.slice(argument.indexOf("=") + 1), argument.slice(argument.indexOf("@") + 1)];
  return [...new Set(/^-\w./.test(argument) ? [...forms, argument.slice(2)] : forms)].filter((form) => form !== "");
}

/** Says which file differs between what was approved and what is there now, if one does. */
export function changeBetween(approved: readonly BoundFile[], current: readonly BoundFile[]): string | undefined {
  const now = new Map(current.map((file) => [file.path, file]));
  for (const before of approved) {
    const after = now.get(before.path);
    if (after === undefined) return `${inertLine(before.path)} is gone or no longer used`;
    if (after.realPath !== before.realPath) return `${inertLine(before.path)} now leads to ${inertLine(after.realPath)}`;
    if (after.fingerprint !== before.fingerprint) return `${inertLine(before.path)} changed`;
    now.delete(before.path);
  }
  const [added] = now.keys();
  return added === undefined ? undefined : `${inertLine(added)} appeared`;
}
