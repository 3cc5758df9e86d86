import { sha256 } from "../../core/base/digest.js";

/** Says nothing of the key, and never changes, so a tool that saved it in its own settings goes on working. */
export function placeholderFor(variable: string): string {
  return `skillmoat_placeholder_${sha256(variable).slice(0, 24)}`;
}
