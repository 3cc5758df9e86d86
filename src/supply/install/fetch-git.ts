import fs from "node:fs";
import path from "node:path";
import { failure, invalid, type SkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { readBytes } from "../../core/base/read-file.js";
import type { Context } from "../../core/context/context.js";
import { execute } from "../../guard/exec/execute.js";
import type { ExecResult } from "../../guard/exec/request.js";
import { unsandboxedEnv } from "../../guard/secrets/known-values.js";
import type { Bundle } from "../../skills/scan/bundle.js";
import { MAX_ARCHIVE_BYTES, openArchive, safeRelativePath } from "../bundle/read-archive.js";
import { type FileTree, isAtOrBelow, type TreeEntry } from "./file-tree.js";
import { withStagingFolder } from "./staging.js";

const TIMEOUT_MS = 300_000;
const MAX_LISTING_BYTES = 64 * 1024 * 1024;
/** Keeps a command line within what Windows allows. */
const PATHS_PER_COMMAND = 200;
const KIND_OF_MODE: Record<string, TreeEntry["kind"]> = { "120000": "link", "160000": "submodule" };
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
      msg`git:${url}#${ref} is not a repository and a branch, tag or commit.`,
      "Write git:URL or git:URL#REF.",
    );
  }
}

interface Repository {
  folder: string;
  attempt(...args: string[]): Promise<ExecResult>;
  /** The output of a command that must succeed. */
  run(...args: string[]): Promise<string>;
}

/** Runs `work` in a temporary bare repository. Nothing is checked out, so no fetched hook, filter or submodule runs. */
function withRepository<T>(context: Context, address: string, work: (repository: Repository) => Promise<T>): Promise<T> {
  const inherited = Object.entries(unsandboxedEnv(context)).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh" };
  return withStagingFolder(context, async (folder) => {
    const attempt = (...args: string[]): Promise<ExecResult> =>
      execute(context, {
        kind: "helper",
        purpose: "git",
        argv: ["git", "--git-dir=.", "--literal-pathspecs", ...args],
        env,
        cwd: folder,
        timeoutMs: TIMEOUT_MS,
        maxOutputBytes: MAX_LISTING_BYTES,
      });
    async function run(...args: string[]): Promise<string> {
      const result = await attempt(...args);
      if (result.exitCode !== 0 || result.truncated) throw gitFault(address, result);
      return result.stdout.trim();
    }
    await run("init", "--quiet", "--bare", "--template=");
    fs.mkdirSync(path.join(folder, "info"), { recursive: true });
    fs.writeFileSync(path.join(folder, "info/attributes"), AS_COMMITTED);
    return work({ folder, attempt, run });
  });
}

function gitFault(address: string, { exitCode, stderr, reason }: ExecResult): SkillmoatError {
  if (exitCode === 127)
    return failure("git_missing", "git is not installed.", "Install git, or install the skill from an archive.");
  const said =
    exitCode === 0
      ? `its list of files has more than ${MAX_LISTING_BYTES} bytes`
      : (/^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? reason);
  return failure("git_failed", msg`${address} could not be fetched: ${said}`, "Check the address, the ref and your access.");
}

/**
 * Splits the `REF/PATH` of a web URL. The ref is the longest matching branch or tag, or else the first segment, such as a commit
 * id.
 */
export async function splitRefAndPath(
  context: Context,
  url: string,
  refAndPath: string,
): Promise<{ ref: string; subfolder: string }> {
  const [first = ""] = refAndPath.split("/");
  checkAddress(url, first);
  const patterns = ["heads", "tags"].map((kind) => `refs/${kind}/${first}/*`);
  const listing =
    first === refAndPath ? "" : await withRepository(context, url, ({ run }) => run("ls-remote", "--", url, ...patterns));
  const names = [...listing.matchAll(/\trefs\/(?:heads|tags)\/(.+)/g)].map(([, name = ""]) => name);
  const ref = names.filter((name) => isAtOrBelow(name, refAndPath)).sort((a, b) => b.length - a.length)[0] ?? first;
  return { ref, subfolder: refAndPath.slice(ref.length + 1) };
}

async function fetchCommit({ attempt, run }: Repository, url: string, ref: string): Promise<string> {
  const shallow = await attempt("fetch", "--quiet", "--depth=1", "--", url, ref);
  if (shallow.exitCode === 0) return run("rev-parse", "--verify", "FETCH_HEAD^{commit}");
  // Fall back to a full fetch for a commit id: no server accepts a shortened one, and some refuse a whole one.
  if (!/^[\da-f]{7,40}$/.test(ref)) throw gitFault(`${url}#${ref}`, shallow);
  await run("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/heads/*");
  return run("rev-parse", "--verify", `${ref}^{commit}`);
}

async function treeOf({ folder, run }: Repository, url: string, commit: string): Promise<FileTree> {
  const listing = await run("ls-tree", "-r", "-z", "--long", commit);
  const entries = [...listing.matchAll(/(\d+) \w+ \w+ +(\S+)\t([^\0]+)/g)].map(
    ([, mode = "", size, file = ""]): TreeEntry => ({ path: file, kind: KIND_OF_MODE[mode] ?? "file", size: Number(size) || 0 }),
  );
  async function read(paths: string[], mayClash = false): Promise<Bundle> {
    await run(
      "-c",
      "core.autocrlf=false",
      "archive",
      "--format=tar",
      "--output=files.tar",
      commit,
      "--",
      ...paths.filter(Boolean),
    );
    return (await openArchive(readBytes(path.join(folder, "files.tar"), MAX_ARCHIVE_BYTES), url)).read({ mayClash });
  }
  async function peek(paths: string[]): Promise<Bundle> {
    // A name that is not UTF-8 can't be given back to git.
    const plain = paths.filter((file) => safeRelativePath(file) === file && !file.includes("\uFFFD"));
    const files: Bundle["files"] = [];
    for (let start = 0; start < plain.length; start += PATHS_PER_COMMAND) {
      files.push(...(await read(plain.slice(start, start + PATHS_PER_COMMAND), true)).files);
    }
    return { files };
  }
  return { entries, read, peek };
}

/** Gives `work` the files of one commit. */
export function withGitTree<T>(
  context: Context,
  url: string,
  ref: string,
  work: (tree: FileTree, commit: string) => Promise<T>,
): Promise<T> {
  checkAddress(url, ref);
  return withRepository(context, `${url}#${ref}`, async (repository) => {
    const commit = await fetchCommit(repository, url, ref);
    return work(await treeOf(repository, url, commit), commit);
  });
}
