import * as v from "valibot";
import { described, flag, ShortText, Strings, textsOf } from "../operation.js";

export const Name = described("The skill's name", ShortText);
export const Names = Strings;
export const Verdict = v.picklist(["clean", "suspicious", "critical"]);
export const Text = v.nullable(v.string());
export const Fault = v.object({ code: v.string(), message: v.string(), hint: v.string(), texts: textsOf("message", "hint") });
export const allowCritical = flag("Go on despite a critical scan");
export const EnvironmentStatus = v.picklist(["none", "missing", "ready"]);
export const Packages = v.array(
  v.object({
    manager: v.picklist(["pip", "npm"]),
    name: v.string(),
    version: v.string(),
    /**
     * Set only before the build. `build`: the package's own build code will run, offline. `tool`: the package is needed only to
     * build another, and is not kept.
     */
    role: v.optional(v.picklist(["build", "tool"])),
  }),
);
export const OUTCOMES = {
  done: "done",
  ready: "done",
  planned: "done",
  failed: "failed",
  denied: "refused",
  needs_approval: "pending",
} as const;
