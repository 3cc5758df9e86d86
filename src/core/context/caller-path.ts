import path from "node:path";
import { invalid } from "../base/errors.js";
import { msg } from "../base/message.js";
import { resolveUserPath } from "../base/paths.js";
import type { Context } from "./context.js";

/**
 * Makes a caller's path absolute. It is never resolved against a server's own working folder, which the caller knows nothing of.
 */
export function callerPath({ machine, callerDir }: Context, text: string): string {
  if (callerDir !== undefined || path.isAbsolute(text) || /^~($|[\\/])/.test(text)) {
    return resolveUserPath(text, machine.homeDir, callerDir ?? machine.homeDir);
  }
  const hint = "Give an absolute path or one that starts with ~/, or name the folder with ?base=DIR.";
  throw invalid("relative_path", msg`"${text}" is a relative path, and this request has no current folder.`, hint);
}
