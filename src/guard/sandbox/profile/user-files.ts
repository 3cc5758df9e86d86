// What programs look for in the user's home, and may safely find there.

import fs from "node:fs";
import path from "node:path";
import { isInside, realPathOf } from "../../../core/base/paths.js";
import type { Context } from "../../../core/context/context.js";
import { type PathRule, ruleAgainst } from "./path-rules.js";
import type { Mount } from "./profile.js";
import { sandboxSettings } from "./settings.js";

const PLAYWRIGHT = ".cache/ms-playwright";
const NAMES = [".fonts", ".local/share/fonts", PLAYWRIGHT, ".tool-versions"];

export interface HomeFile extends Pick<Mount, "source" | "kind"> {
  /** Its path below the sandbox's home. */
  name: string;
}

/** The user's fonts, Playwright's browsers, and the versions that asdf and mise choose. */
export function homeFiles(context: Context, rules: () => PathRule[]): HomeFile[] {
  const { env, homeDir } = context.machine;
  const browsers = env.PLAYWRIGHT_BROWSERS_PATH ?? "";
  return NAMES.flatMap((name): HomeFile[] => {
    const named = name === PLAYWRIGHT && path.isAbsolute(browsers) ? browsers : path.join(homeDir, name);
    if (!fs.existsSync(named)) return [];
    const source = realPathOf(named);
    // A link must not decide what gets mounted if a sandboxed command could have planted it.
    const isWritable = sandboxSettings(context).workspaceAccess === "rw" && isInside(context.workspaceDir, named);
    if (isWritable || isInside(source, realPathOf(homeDir))) return [];
    if (rules().some((rule) => isInside(source, rule.path)) || ruleAgainst(rules(), source, "read")) return [];
    return [{ name, source, kind: fs.statSync(source).isDirectory() ? "folder" : "file" }];
  });
}
