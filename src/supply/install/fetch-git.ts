import fs from "node:fs";
import path from "node:path";
import { failure, invalid } from "../../core/base/errors.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import type { ExecResult } from "../../guard/exec/request.js";
import { hostEnv } from "../../guard/secrets/known-values.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { MAX_ARCHIVE_BYTES, readArchive } from "../bundle/read-archive.js";
import { withStagingFolder } from "./staging.js";

const TIMEOUT_MS = 300_000;
// Overrides the repository's own attributes, so that files come out as committed on every platform.
const AS_COMMITTED = "* -text -eol -filter -ident -working-tree-encoding -export-ignore -export-subst\n";
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$/;

function checkAddress(url: string, ref: string): void {
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/]*:[^/]*@/.test(url)) {
    throw invalid(
      "invalid_source",
      "The git address holds a credential, which the lockfile would record.",
      "Use a git credential helper or SSH.",
    );
  }
  if (url === "" || /^-|^\w+::|\p{Cc}/u.test(url) || !/^[\p{L}\p{N}_][\p{L}\p{N}_./@+-]*$/u.test(ref)) {
    throw invalid(
      "invalid_source",
      `git:${url}#${ref} is not a repository and a branch, tag or commit.`,
      "Write git:URL or git:URL#REF.",
    );
  }
}

/** The files of one commit. Nothing is checked out, so no hook, filter or submodule of the repository runs. */
export function fetchGit(context: Context, url: string, ref = "HEAD"): Promise<{ bundle: Bundle; commit: string }> {
  checkAddress(url, ref);
  const inherited = Object.entries(hostEnv(context)).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh" };
  return withStagingFolder(context, async (cwd) => {
    const git = (...args: string[]): Promise<ExecResult> =>
      execute(context, {
        kind: "helper",
        purpose: "git",
        argv: ["git", "--git-dir=.", ...args],
        env,
        cwd,
        timeoutMs: TIMEOUT_MS,
        maxOutputBytes: 1 << 20,
      });
    const output = ({ exitCode, stdout, stderr, reason }: ExecResult): string => {
      if (exitCode === 0) return stdout.trim();
      if (exitCode === 127)
        throw failure("git_missing", "git is not installed.", "Install git, or install the skill from an archive.");
      const said = /^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? reason;
      throw failure("git_failed", `${url}#${ref} could not be fetched: ${said}`, "Check the address, the ref and your access.");
    };
    output(await git("init", "--quiet", "--bare", "--template="));
    fs.mkdirSync(path.join(cwd, "info"), { recursive: true });
    fs.writeFileSync(path.join(cwd, "info/attributes"), AS_COMMITTED);
    const shallow = await git("fetch", "--quiet", "--depth=1", "--", url, ref);
    // No server hands out a shortened commit id, and some refuse a whole one.
    const needsHistory = shallow.exitCode !== 0 && /^[\da-f]{7,40}$/.test(ref);
    output(needsHistory ? await git("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/heads/*") : shallow);
    const commit = output(await git("rev-parse", "--verify", `${needsHistory ? ref : "FETCH_HEAD"}^{commit}`));
    output(await git("-c", "core.autocrlf=false", "archive", "--format=tar", "--output=files.tar", commit));
    return { bundle: await readArchive(readBytes(path.join(cwd, "files.tar"), MAX_ARCHIVE_BYTES), url), commit };
  });
}
