import { isInside } from "../../core/base/paths.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import type { Draft, Layer } from "./draft.js";

/** Which real paths a layer is about. */
export interface LayerScope {
  /** False for what a layer of single inputs leaves out. */
  includes(file: string): boolean;
  /** True where another mount stands: a hidden path, or a folder with a layer of its own. */
  isMasked(file: string): boolean;
}

export function layerScope(layer: Layer, { layers }: Draft, rules: readonly PathRule[]): LayerScope {
  const { only } = layer;
  const hidden = rules.filter((rule) => rule.effect === "hidden").map((rule) => rule.path);
  const masked = new Set([...hidden, ...layers.map(({ folder }) => folder)]);
  return {
    includes: (file) => only === undefined || only.some((input) => isInside(input, file) || isInside(file, input)),
    isMasked: (file) => masked.has(file),
  };
}
