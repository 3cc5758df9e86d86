// Every relative link, anchor and source path in the docs must lead somewhere.
import fs from "node:fs";
import path from "node:path";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { projectDir } from "../support/world.js";

const PROJECT_PATH = /^(src|tests|scripts|bench|deploy|\.ci|\.github)\/[\w./-]*$/;
/** These look like the project's paths, but name files of a skill. */
const PATHS_IN_A_SKILL = ["tests/cases.yml"];
const pages = ["", "docs"].flatMap((folder) =>
  fs
    .readdirSync(path.join(projectDir, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => path.join(folder, name)),
);

const tokensOf = (file) => new MarkdownIt().parse(fs.readFileSync(file, "utf8"), {});

/** As GitHub makes them from headings. */
function anchorsOf(file) {
  const tokens = tokensOf(file);
  const headings = tokens.filter((_token, index) => tokens[index - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function leadsSomewhere(file, link) {
  const [name, anchor] = decodeURI(link).split("#");
  const target = name === "" ? file : path.resolve(path.dirname(file), name);
  return fs.existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

it.each(pages)("%s has no dead link or path", (page) => {
  const file = path.join(projectDir, page);
  const inline = tokensOf(file).flatMap((token) => token.children ?? []);
  const links = inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);
  const paths = inline.filter(({ type, content }) => type === "code_inline" && PROJECT_PATH.test(content));
  expect(links.filter((link) => !/^https?:/.test(link) && !leadsSomewhere(file, link))).toEqual([]);
  const missing = paths.map(({ content }) => content).filter((each) => !fs.existsSync(path.join(projectDir, each)));
  expect(missing.filter((each) => !PATHS_IN_A_SKILL.includes(each))).toEqual([]);
});

it.each(["README.md", "README.zh-CN.md"])("%s links to every page", (readme) => {
  const text = fs.readFileSync(path.join(projectDir, readme), "utf8");
  const topics = pages.filter((page) => page.startsWith("docs") && !page.includes("zh-CN"));
  expect(topics.filter((page) => !text.includes(`(docs/${path.basename(page, ".md")}.`))).toEqual([]);
});
