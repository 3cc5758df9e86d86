import { createRequire } from "node:module";

type Library = typeof import("@napi-rs/xattr");

/** Its native part is optional, since it is not built for every system. */
function library(): Library | undefined {
  try {
    return createRequire(import.meta.url)("@napi-rs/xattr") as Library;
  } catch {
    return undefined;
  }
}

/** Copies marks such as a download's quarantine and origin, as far as the target's disk and this user's rights allow. */
export function copyExtendedAttributes(source: string, target: string): void {
  const xattr = library();
  if (xattr === undefined) return;
  const attempt = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };
  for (const name of attempt(() => xattr.listAttributesSync(source)) ?? []) {
    const value = name.startsWith("user.overlay.") ? null : attempt(() => xattr.getAttributeSync(source, name));
    if (value) attempt(() => xattr.setAttributeSync(target, name, value));
  }
}
