import MarkdownIt from "markdown-it";

// With these rules off, links, images, comments and definitions appear as written, so the person sees what the model reads.
const markdown = new MarkdownIt({ html: false }).disable(["link", "image", "autolink", "reference", "entity"]);
const HEADINGS_ABOVE = 2;

export type Token = ReturnType<typeof markdown.parse>[number];

/** A skill's Markdown, with nothing that runs, loads, links or outranks the page's own headings. */
export function parseInert(text: string): Token[] {
  const tokens = markdown.parse(text, {});
  for (const token of tokens) {
    if (token.type.startsWith("heading_")) token.tag = `h${Math.min(6, Number(token.tag.slice(1)) + HEADINGS_ABOVE)}`;
    // Words after a fence's language would otherwise be dropped.
    if (/\s/.test(token.info.trim())) token.content = `${token.info.trim()}\n${token.content}`;
    token.info = "";
    token.attrs = token.type === "ordered_list_open" ? token.attrs : null;
  }
  return tokens;
}

export function renderInert(text: string): string {
  return markdown.renderer.render(parseInert(text), markdown.options, {});
}
