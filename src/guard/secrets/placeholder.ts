import { sha256 } from "../../core/base/digest.js";

/** The placeholder reveals nothing about the key and never changes, so a tool that saved it in its settings keeps working. */
export function placeholderFor(variable: string): string {
  return `skillmoat_placeholder_${sha256(variable).slice(0, 24)}`;
}
