import { parse } from "tldts";
import { splitHost } from "../../core/base/host-patterns.js";

const OPTIONS = { allowPrivateDomains: true, extractHostname: false };

/** Whether a wildcard covers names that anyone can register, as `*.com` and `*.github.io` do. */
export function isTooWide(host: string): boolean {
  const { isWildcard, name } = splitHost(host);
  return isWildcard && !hasOneOwner(host, `any.${name}`);
}

/** Whether a name under a wildcard belongs to the wildcard's owner. It may not: `*.amazonaws.com` covers strangers' buckets. */
export function hasOneOwner(host: string, name: string): boolean {
  const { publicSuffix } = parse(name, OPTIONS);
  return publicSuffix !== null && splitHost(host).name.length > publicSuffix.length;
}
