import type { Document } from "./document.js";

/** One thing that `connect` puts into an agent host's config. It is up to date if setting it changes nothing. */
export interface Part {
  /** What `connect --check` calls it. */
  name: "server" | "permissions" | "guard" | "skills" | "install-policy" | "hidden-skills";
  file: string;
  /** Puts it in, or takes it out. */
  set(document: Document, isWanted: boolean): void;
}
