import { msg } from "../../../core/base/message.js";
import type { Suggestion } from "../../../operations/secrets/suggestions.js";
import type { Screen } from "../screen.js";

/** The skill's author chose these names, so the person is asked to look before a key goes there. */
export function showSuggestion({ variables, hosts, command }: Suggestion, screen: Screen): void {
  const names = [...variables, ...hosts].join(", ");
  if (command.endsWith(" HOST")) screen.line(msg`  Its files mention ${names}. With the service's own host for HOST:`);
  else screen.line(msg`  Its files mention ${names}. If you trust that host:`);
  screen.line("    ", { text: command, style: "bold", isCommand: true });
}
