import { msg } from "../../../core/base/message.js";
import type { Suggestion } from "../../../operations/secrets/suggestions.js";
import type { Screen } from "../screen.js";

/** The skill's author chose these names, so the person is asked to look before a key goes there. */
export function showSuggestion({ variables, hosts, command }: Suggestion, screen: Screen): void {
  screen.line(msg`  Its files mention ${[...variables, ...hosts].join(", ")}. If you trust that host:`);
  screen.line("    ", { text: command, style: "bold", isCommand: true });
}
