import * as v from "valibot";
import { described, ShortText, Strings } from "../operation.js";

export const Name = described("The skill's name", ShortText);

export const Row = v.object({
  name: v.string(),
  description: v.string(),
  whenToUse: v.optional(v.string()),
  eligible: v.boolean(),
  disabled: v.boolean(),
  blockedByAllowlist: v.boolean(),
  blockedByAgentFilter: v.boolean(),
  modelVisible: v.boolean(),
  userInvocable: v.boolean(),
  commandVisible: v.boolean(),
  source: v.string(),
  bundled: v.boolean(),
  emoji: v.optional(v.string()),
  homepage: v.optional(v.string()),
  primaryEnv: v.optional(v.string()),
  missing: v.object({ bins: Strings, anyBins: Strings, env: Strings, config: Strings, os: Strings }),
  kind: v.picklist(["instructions", "typed"]),
  path: v.string(),
  /** Whether its own Python and Node packages are installed. `none` means that it declares none. */
  environment: v.picklist(["none", "missing", "ready"]),
});

export const Problem = v.object({
  path: v.string(),
  severity: v.picklist(["error", "warning"]),
  code: v.string(),
  message: v.string(),
  hint: v.string(),
  file: v.optional(v.string()),
  line: v.optional(v.number()),
});
