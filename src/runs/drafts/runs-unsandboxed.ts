// Points out files that will later run outside the sandbox, once applied. This is advice for the reviewer, not a protection.

import fs from "node:fs";
import path from "node:path";
import { isInside } from "../../core/base/paths.js";
import { readText } from "../../core/base/read-file.js";
import { isRecord, ownValue } from "../../core/base/records.js";
import type { Entry } from "../changes/entry.js";
import type { Difference } from "./draft.js";

const MAX_PACKAGE_BYTES = 1024 * 1024;
const NAMES_SHOWN = 3;
/** These two patterns match the path below a generated folder. */
const PYTHON_START_UP = /(^|\/(site|dist)-packages)\/([^/]+\.pth|(site|user)customize(\.pyc?|\/__init__\.py))$/i;
const ON_PATH = /^(\/\.?bin|\/Scripts|.*\/node_modules\/\.bin)\/[^/]+$/;
const SYSTEM_PROGRAMS = ["/usr/bin", "/bin", "/usr/local/bin"];

const RUN_BY: [pattern: RegExp, reason: string][] = [
  [/\/((GNU)?makefile|[^/]+\.mk|\.?justfile|Taskfile\.ya?ml|Rakefile|CMakeLists\.txt|meson\.build)$/i, "a build tool runs it"],
  [/\/(build\.rs|setup\.py|(build|settings)\.gradle(\.kts)?|pom\.xml|binding\.gyp|Gemfile|[^/]+\.gemspec)$/i, "a build runs it"],
  [
    /\/(pyproject\.toml|tox\.ini|noxfile\.py|conftest\.py|(site|user)customize\.py|[^/]+\.pth)$/i,
    "Python's tools run what it says",
  ],
  [/\/(\.envrc|\.?mise(\.\w+)?\.toml|\.autoenv|flake\.nix|shell\.nix)$/i, "a shell may run it on entering the folder"],
  [
    /\/(\.vscode\/(tasks|launch|settings)\.json|[^/]+\.code-workspace|\.idea\/.+\.xml|\.zed\/.+|\.devcontainer(\/.+|\.json))$/i,
    "an editor runs what it says",
  ],
  [/\/(\.exrc|\.nvim\.lua|\.dir-locals\.el)$/i, "an editor runs it on opening the folder"],
  [/\/(\.husky\/.+|\.githooks\/.+|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/i, "git's hooks run it"],
  [/\/(\.github\/workflows\/.+|\.gitlab-ci\.yml|Jenkinsfile|\.circleci\/.+)$/i, "CI runs it, with its secrets"],
  [
    /\/(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|\.cargo\/config(\.toml)?|\.gitmodules)$/i,
    "it can choose what a package manager fetches and runs",
  ],
  [/\/([\w.-]+\.config\.[cm]?[jt]s|\.eslintrc\.c?js|gulpfile\.js)$/i, "development tools load it as code"],
  [
    /\/(AGENTS|CLAUDE(\.local)?|GEMINI)\.md$|\/(\.cursorrules|copilot-instructions\.md|SKILL\.md)$/i,
    "agents follow it as instructions",
  ],
  [/\.(desktop|command|bat|cmd|ps1|exe|lnk)$/i, "a double click runs it"],
];

/** Undefined where the file can't be read as a package. */
function scriptsIn(file: string): Record<string, unknown> | undefined {
  try {
    const parsed: unknown = JSON.parse(readText(file, MAX_PACKAGE_BYTES));
    return isRecord(parsed) && isRecord(parsed.scripts) ? parsed.scripts : {};
  } catch {
    return undefined;
  }
}

function packageWarning({ path: file, before, content }: Difference): string | undefined {
  const old = before?.kind === "file" ? scriptsIn(file) : {};
  const scripts = scriptsIn(content);
  if (scripts === undefined) return "npm runs its scripts";
  const changed = Object.keys(scripts).filter((name) => scripts[name] !== ownValue(old, name));
  return changed.length === 0 ? undefined : `npm runs its new or changed scripts: ${changed.slice(0, 10).join(", ")}`;
}

/** A one-line warning about a generated folder's new files that run implicitly: at Python's start-up, or through PATH. */
export function generatedWarning(folder: string, added: readonly Difference[]): string | undefined {
  const namesLike = (pattern: RegExp): string[] =>
    added
      .filter(
        ({ path: file, after }) => after?.kind !== "folder" && pattern.test(file.slice(folder.length).replaceAll(path.sep, "/")),
      )
      .map(({ path: file }) => path.basename(file));
  const few = (names: readonly string[]): string =>
    names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
  const atStart = namesLike(PYTHON_START_UP);
  // List first the ones that shadow a system program, so that they are never cut from the list.
  const isOwn = (name: string): number => Number(!SYSTEM_PROGRAMS.some((system) => fs.existsSync(path.join(system, name))));
  const programs = namesLike(ON_PATH).sort((a, b) => isOwn(a) - isOwn(b));
  const parts = [
    atStart.length > 0 && `Python runs ${few(atStart)} at every start`,
    programs.length > 0 && `it puts ${few(programs)} on the project's PATH`,
  ];
  return parts.filter(Boolean).join(", and ") || undefined;
}

export function warningFor(difference: Difference, roots: readonly string[], homeDir: string): string | undefined {
  const { path: file, after, twin } = difference;
  if (after === null || after.kind === "folder" || (twin !== undefined && after.kind === "file")) return undefined;
  const isHomeSetting = file.startsWith(`${homeDir}${path.sep}.`) && roots.some((root) => isInside(root, homeDir));
  return (
    warningByKind(difference, after, roots) ??
    (isHomeSetting ? "programs read their settings there, which can run code" : undefined)
  );
}

function warningByKind(difference: Difference, after: Entry, roots: readonly string[]): string | undefined {
  const { path: file, movedFrom } = difference;
  const named = file.replaceAll(path.sep, "/");
  const byName = RUN_BY.find(([pattern]) => pattern.test(named))?.[1];
  if (byName !== undefined) return byName;
  if (after.target !== undefined) {
    const leadsTo = path.resolve(path.dirname(file), after.target);
    return roots.some((root) => isInside(root, leadsTo))
      ? undefined
      : `it is a link that leads out of the folder, to ${after.target}`;
  }
  const scripts = named.endsWith("/package.json") ? packageWarning(difference) : undefined;
  if (scripts !== undefined || (after.mode & 0o111) === 0) return scripts;
  const earlier = (movedFrom ?? difference).before;
  if (earlier?.kind !== "file" || (earlier.mode & 0o111) === 0) return "it is a new executable";
  return earlier.hash === after.hash ? undefined : "it is an executable, and its content changes";
}
