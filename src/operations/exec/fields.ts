import * as v from "valibot";
import { MAX_HOSTS } from "../../core/base/host-patterns.js";
import { described, ShortText, Strings } from "../operation.js";

/** Linux's limit on one argument. Shell text is passed as a single argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
const MAX_ARGUMENTS = 20_000;

const Argument = v.pipe(
  v.string(),
  v.maxLength(MAX_ARGUMENT_BYTES, `must have at most ${MAX_ARGUMENT_BYTES} characters`),
  v.regex(/^[^\0]*$/, "must not hold a NUL character"),
);

/** The input fields that say what is to be run. */
export const COMMAND_FIELDS = {
  argv: v.optional(
    described(
      "A program and its arguments, read by no shell",
      v.pipe(v.array(Argument), v.maxLength(MAX_ARGUMENTS, `must have at most ${MAX_ARGUMENTS} items`)),
    ),
  ),
  command: v.optional(described("Shell text, in place of a program and its arguments", Argument)),
  cwd: v.optional(described("The folder to run in (default: the workspace)", ShortText)),
};

export const HostList = v.pipe(v.array(ShortText), v.maxLength(MAX_HOSTS, `must have at most ${MAX_HOSTS} items`));

export const BlockedHosts = v.optional(
  described(
    "The hosts that it was kept from. Once the operator has answered a request, run it again",
    v.array(v.object({ host: v.string(), approvalId: v.nullable(v.string()), reason: v.string() })),
  ),
);

export const AccessSuggestion = v.object({
  name: v.string(),
  variables: Strings,
  hosts: Strings,
  command: v.string(),
});
