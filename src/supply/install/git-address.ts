// Git addresses as people type them, or copy them from a browser.

export interface GitAddress {
  url: string;
  ref?: string | undefined;
  /** The `REF/PATH` part of a web URL. A ref may contain slashes, so splitting it takes the repository's list of refs. */
  refAndPath?: string | undefined;
}

const OWNER_AND_REPOSITORY = /^[\w-]+\/[\w.-]+$/;
const HOST_WITHOUT_SCHEME = /^(?:[a-z\d-]+\.)+[a-z]{2,}\/[^/]+\/./i;
const FORGE_WITHOUT_SCHEME = /^(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|gitee\.com)\//i;
/** The paths of repository web pages: first GitLab's, whose groups can nest, then those of GitHub, Gitea and Bitbucket. */
const PAGES = [
  /^(\/.+?)\/-\/(?:tree|blob|raw|tags|commit)\/(.+)$/,
  /^(\/[^/]+\/[^/]+)\/(?:tree|blob|raw|commit|releases\/tag|src(?:\/(?:branch|tag|commit))?)\/(.+)$/,
];

export function isForgeAddress(text: string): boolean {
  return FORGE_WITHOUT_SCHEME.test(text);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function asPage(text: string): GitAddress | undefined {
  const [, origin = "", written = "", query] = /^(https?:\/\/[^/?#]+)([^?#]*)(\?)?/i.exec(text) ?? [];
  const pathname = written.replace(/\/+$/, "");
  const isRaw = /^https?:\/\/raw\.githubusercontent\.com$/i.test(origin);
  const patterns = isRaw ? [/^(\/[^/]+\/[^/]+)\/(.+)$/] : PAGES;
  const site = isRaw ? "https://github.com" : origin.replace(/\/\/www\.github\.com$/i, "//github.com");
  const [, repository, rest] = patterns.map((pattern) => pattern.exec(pathname)).find(Boolean) ?? [];
  if (rest !== undefined && !pathname.endsWith(".git")) {
    return { url: site + repository, refAndPath: decoded(rest).replace(/^refs\/(heads|tags)\//, "") };
  }
  // After a query, or as `#readme`, a fragment is an anchor on the page, not a git ref.
  return origin !== "" && (query !== undefined || text.endsWith("#readme")) ? { url: site + pathname } : undefined;
}

/**
 * Splits off `#REF`, or OpenClaw's `@REF`. The `@` in `git@host:` or `ssh://user@host` comes before the path, so it is not a ref.
 */
export function splitRef(text: string): [address: string, ref: string | undefined] {
  const hash = text.indexOf("#");
  if (hash >= 0) return [text.slice(0, hash), text.slice(hash + 1) || undefined];
  const beforePath = /^(?:\w+:\/\/[^/]*|[^/:]*:)?/.exec(text)?.[0].length ?? 0;
  const at = text.slice(beforePath).search(/(?<=[^/])@./);
  return at < 0 ? [text, undefined] : [text.slice(0, beforePath + at), text.slice(beforePath + at + 1)];
}

/** Reads a remote repository's address, without the `git:` before it. */
export function parseGitAddress(text: string): GitAddress {
  const whole = HOST_WITHOUT_SCHEME.test(text) ? `https://${text}` : text;
  const page = asPage(whole);
  if (page !== undefined) return page;
  const [address, ref] = splitRef(whole);
  return { url: OWNER_AND_REPOSITORY.test(address) ? `https://github.com/${address}` : address, ref };
}
