import { asMessage } from "../../../core/base/message.js";
import type { Span, Style } from "../screen.js";

const STYLES: Record<string, Style> = {
  critical: "red",
  blocked: "red",
  failed: "red",
  denied: "red",
  suspicious: "yellow",
  needs_approval: "yellow",
  missing: "yellow",
  info: "dim",
  waived: "dim",
};

/** A verdict, severity or status in its colour. */
export const badge = (text: string): Span => ({ text: asMessage(text), style: STYLES[text] ?? "green" });
