// Controls can redraw a terminal, and bidi marks or invisible characters can make text read as something else.
const ACTIVE = /[\p{Cc}\u061C\u200B\u200E\u200F\u2028-\u202E\u2060-\u2069\uFEFF]/gu;
const SHORT_FORMS: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function visibleForm(character: string): string {
  return SHORT_FORMS[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Untrusted text as one line that is safe to print: control and invisible characters become visible escapes. */
export function inertLine(text: string): string {
  return text.replace(ACTIVE, visibleForm);
}

/** Like `inertLine`, but keeps line breaks and tabs. */
export function inertText(text: string): string {
  return text.replace(ACTIVE, (character) => (character === "\n" || character === "\t" ? character : visibleForm(character)));
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

/** Escapes untrusted text for XML or HTML content and quoted attributes. */
export function escapeMarkup(text: string): string {
  return inertText(text).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** One word of a POSIX shell command. */
export function shellQuote(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** One word of a PowerShell command. PowerShell takes curly quotes as quotes too. */
export function powerShellQuote(word: string): string {
  return `'${word.replace(/['\u2018-\u201B]/g, "$&$&")}'`;
}
