// Every gap in a pattern must have an upper limit. That keeps scanning linear in the size of the text.

/** A template tag that builds a case-insensitive pattern from other patterns. */
export function pattern(template: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(template, ...parts.map((part) => `(?:${part.source})`)), "i");
}

export function anyOf(...parts: RegExp[]): RegExp {
  return new RegExp(parts.map((part) => `(?:${part.source})`).join("|"), "i");
}

/** Adds the flags that `matchesOf` needs. */
export function everywhere(part: RegExp): RegExp {
  return new RegExp(part.source, `${part.flags}gm`);
}

/** Like `matchAll`, but does not clone the pattern on each call. */
export function matchesOf(global: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  global.lastIndex = 0;
  for (let match = global.exec(text); match !== null; match = global.exec(text)) matches.push(match);
  return matches;
}

/** The text of a match's line on either side of it, at most `reach` characters each way. */
export function lineAround(text: string, start: number, end: number, reach = 300): { before: string; after: string } {
  const before = text.slice(Math.max(0, start - reach), start);
  const after = text.slice(end, end + reach);
  return { before: before.slice(before.lastIndexOf("\n") + 1), after: after.split("\n", 1)[0] ?? "" };
}

/** Maps offsets in a text to line numbers. The index is built on first use, as most files have no finding. */
export function lineFinder(text: string): (offset: number) => number {
  let starts: number[] | undefined;
  return (offset) => {
    if (starts === undefined) {
      starts = [0];
      for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
    }
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  };
}
