// ClawHub's rules for what may be published. The publisher checks them before sending, and the hub again on receiving.
import increment from "semver/functions/inc.js";
import validVersion from "semver/functions/valid.js";
import { invalid } from "../../core/base/errors.js";

export const MAX_PUBLISHED_FILE_BYTES = 10 * 1024 * 1024;
export const MAX_PUBLISHED_BYTES = 50 * 1024 * 1024;
export const MAX_PUBLISHED_FILES = 2000;
const MAX_VERSION_LENGTH = 64;

const SLUG = /^(?=.{3,96}$)[a-z0-9]+(?:-[a-z0-9]+)*$/;
const RESERVED =
  /^(?:admin|api|download|login|search|skills)$|^(?:clawhub|official|openclaw)(?:-|$)|-(?:clawhub|official|openclaw)$/;

export function checkSlug(slug: string): void {
  if (!SLUG.test(slug)) {
    const hint = "Choose one with --slug: 3 to 96 of a-z and 0-9, with single hyphens between them.";
    throw invalid("invalid_slug", `"${slug.slice(0, 100)}" can't be a slug.`, hint);
  }
  if (RESERVED.test(slug))
    throw invalid("invalid_slug", `The slug ${slug} is reserved, or has a reserved affix.`, "Choose another with --slug.");
}

export function isVersion(text: string): boolean {
  return text.length <= MAX_VERSION_LENGTH && validVersion(text) === text;
}

export function checkVersion(version: string): void {
  if (isVersion(version)) return;
  throw invalid("invalid_version", `"${version.slice(0, 80)}" is not a version.`, "Give one such as 1.2.0 or 2.0.0-beta.1.");
}

export function nextVersion(highest: string | undefined): string {
  return (highest && increment(highest, "patch")) || "1.0.0";
}

export function checkPublishedSizes(files: readonly { path: string; size: number }[]): void {
  const large = files.find(({ size }) => size > MAX_PUBLISHED_FILE_BYTES);
  const complaint =
    (large && `${large.path.slice(0, 200)} has more than 10 MiB.`) ||
    (files.length > MAX_PUBLISHED_FILES && `The skill has more than ${MAX_PUBLISHED_FILES} files.`) ||
    (files.reduce((sum, { size }) => sum + size, 0) > MAX_PUBLISHED_BYTES && "The skill has more than 50 MiB in all.");
  if (complaint) throw invalid("too_large", complaint, "List what it does not need in .clawhubignore.");
}
