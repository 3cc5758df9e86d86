import { type ComponentChildren, Fragment, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { parseInert, type Token } from "../../src/core/base/inert-markdown.js";

function leafOf({ type, tag, content, children }: Token): ComponentChildren {
  if (type === "inline") return elementsOf(children ?? []);
  if (type === "fence" || type === "code_block") return <pre>{content}</pre>;
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "softbreak") return "\n";
  return type === "hardbreak" || type === "hr" ? h(tag, null) : content;
}

/** Builds elements from the parser's tokens, so that no text is ever read as HTML. */
function elementsOf(tokens: readonly Token[]): ComponentChildren[] {
  const open: { token: Token; siblings: ComponentChildren[] }[] = [];
  let children: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) children.push(leafOf(token));
    else if (token.nesting === 1) {
      open.push({ token, siblings: children });
      children = [];
    } else {
      const { token: opening = token, siblings = [] } = open.pop() ?? {};
      siblings.push(opening.hidden ? h(Fragment, null, children) : h(opening.tag, { start: opening.attrGet("start") }, children));
      children = siblings;
    }
  }
  return children;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{useMemo(() => elementsOf(parseInert(text)), [text])}</div>;
}
