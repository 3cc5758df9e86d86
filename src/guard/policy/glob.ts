/**
 * Whole-string glob matching: `*` and `?` stop at `/`, `**` crosses it, and the rest is literal. It tracks all possible matches
 * at once and never backtracks, so its time is at most the product of the two lengths.
 */
export function matchesGlob(pattern: string, text: string): boolean {
  const first = pattern.search(/[*?]/);
  if (first < 0) return text === pattern;
  const prefix = pattern.slice(0, first);
  const suffix = pattern.slice(Math.max(pattern.lastIndexOf("*"), pattern.lastIndexOf("?")) + 1);
  return text.startsWith(prefix) && text.endsWith(suffix) && matchesTokens(tokensOf(pattern), [...text]);
}

function tokensOf(pattern: string): string[] {
  return (pattern.match(/\*+|./gsu) ?? []).map((token) => (token.startsWith("**") ? "**" : token));
}

function matchesTokens(tokens: readonly string[], characters: readonly string[]): boolean {
  // reached[n] says whether the tokens so far can match exactly the first n characters.
  let reached = new Uint8Array(characters.length + 1);
  reached[0] = 1;
  for (const token of tokens) {
    const repeats = token === "*" || token === "**";
    const next = repeats ? reached : new Uint8Array(reached.length);
    characters.forEach((character, at) => {
      const fits = token === "**" || (token === "*" || token === "?" ? character !== "/" : token === character);
      if (fits && reached[at]) next[at + 1] = 1;
    });
    if (!next.includes(1)) return false;
    reached = next;
  }
  return reached[characters.length] === 1;
}

/** Whether a shell wildcard matches a file name. On Windows only, matching ignores case and `*` matches a leading dot. */
export function matchesName(pattern: string, name: string): boolean {
  if (process.platform === "win32") return matchesGlob(pattern.toLowerCase(), name.toLowerCase());
  return matchesGlob(pattern, name) && (pattern.startsWith(".") || !name.startsWith("."));
}
