import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { ShowMore } from "./table.js";

const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "faint" };

function classOf(lines: readonly string[], index: number): string | undefined {
  const startsFile = (at: number): boolean =>
    ["--- ", "+++ ", "@@ "].every((mark, offset) => lines[at + offset]?.startsWith(mark));
  return startsFile(index) || startsFile(index - 1) ? "title" : LINE_CLASSES[lines[index]?.[0] ?? ""];
}

/** A unified diff. Set `hasTitle` if the file's name is already shown above, to omit the two header lines. */
export function Diff({ text, hasTitle = false }: { text: string; hasTitle?: boolean }): JSX.Element | null {
  const lines = useMemo(
    () =>
      text
        .replace(/\n$/, "")
        .split("\n")
        .slice(hasTitle ? 2 : 0),
    [text],
  );
  if (lines.length === 0) return null;
  return (
    <pre class="diff">
      <ShowMore items={lines} first={200} step={2000}>
        {(line, index) => (
          <span key={index} class={classOf(lines, index)}>
            {line}
          </span>
        )}
      </ShowMore>
    </pre>
  );
}
