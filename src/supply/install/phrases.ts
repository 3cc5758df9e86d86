// A skill's requirements and permissions are stored and compared as English phrases. The console bundles this file.
import { asMessage, joined, type Message, msg } from "../../core/base/message.js";

const PHRASES: [pattern: RegExp, message: (name: string) => Message][] = [
  [/^program (.*)/s, (name) => msg`program ${name}`],
  [/^one of (.*)/s, (name) => msg`one of ${name}`],
  [/^variable (.*)/s, (name) => msg`variable ${name}`],
  [/^setting (.*)/s, (name) => msg`setting ${name}`],
  [/^system (.*)/s, (name) => msg`system ${name}`],
  [/^run (?!its own code$)(.*)/s, (name) => msg`run ${name}`],
  [/^read (.*)/s, (name) => msg`read ${name}`],
  [/^install (.*)/s, (name) => msg`install ${name}`],
  [/^use the settings of (.*)/s, (name) => msg`use the settings of ${name}`],
  [/^call the (.*) tool directly$/s, (name) => msg`call the ${name} tool directly`],
];

/** Converts a phrase from `requirementsOf` or `permissionsOf` to a translatable message. */
export function phraseMessage(phrase: string): Message {
  for (const [pattern, message] of PHRASES) {
    const name = pattern.exec(phrase)?.[1];
    if (name !== undefined) return message(name);
  }
  return asMessage(phrase);
}

export function phrasesMessage(phrases: readonly string[]): Message {
  return phrases.length === 0 ? msg`none` : joined(phrases.map(phraseMessage));
}
