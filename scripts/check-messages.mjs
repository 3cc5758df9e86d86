// Lists the messages that have no Chinese, and translations that may be stale. It only reports: what is missing stays English.
// Usage: check-messages.mjs [FOLDER…], with folders below src/.
import fs from "node:fs";
import path from "node:path";
import { parseAst } from "rolldown/parseAst";

/** The functions whose plain strings are messages, each with the first argument that is one. */
const TAKES_TEXT = { invalid: 1, refusal: 1, failure: 1, usageError: 0, described: 0, flag: 0, say: 0, doubt: 3, unfollowed: 2 };
const TEXT_FIELDS = new Set(["summary", "help", "title"]);
const TEXT_VARIABLES = new Set(["message", "hint"]);
/** Only a model or a program reads what these say: tools' answers, the guard's, the HTTP protocols and the API's description. */
const NOT_FOR_PEOPLE = [
  /^operations\/agent-tools\//,
  /^agents\/hosts\/guard\//,
  /^doors\/mcp\/result-pages/,
  /^hub\/api\/(catalog|content)-routes/,
  /^doors\/gateway\/(inputs|mcp-endpoint|metrics|openapi)/,
  /^operations\/(exec\/fields|runs\/draft-fields|runs\/file-operations|skills\/browse-operations)/,
];
const isCatalog = (file) => /chinese/.test(file) && !file.includes("search");
const isResultSchema = (node) => node.type === "Property" && node.key.name === "output";

function* nodesOf(value) {
  if (value === null || typeof value !== "object") return;
  if (value.type) yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

function stringsIn(node) {
  if (node?.type === "ConditionalExpression") return [node.consequent, node.alternate].flatMap(stringsIn);
  // A plain template counts too, since it is translated when its English is recognised.
  if (node?.type === "TemplateLiteral") return [codeOfTemplate(node)];
  return node?.type === "Literal" && typeof node.value === "string" ? [node.value] : [];
}

const codeOfTemplate = ({ quasis }) =>
  quasis.map(({ value }) => value.cooked).reduce((code, part, index) => `${code}{${index - 1}}${part}`);

function codesOf(node) {
  if (node.type === "TaggedTemplateExpression" && node.tag.name === "msg") return [codeOfTemplate(node.quasi)];
  if (node.type === "Property" && TEXT_FIELDS.has(node.key.name)) return stringsIn(node.value);
  if (node.type === "Property" && node.key.name === "header") return (node.value.elements ?? []).flatMap(stringsIn);
  if (node.type === "VariableDeclarator" && TEXT_VARIABLES.has(node.id.name)) return stringsIn(node.init);
  if (node.type !== "CallExpression") return [];
  const name = node.callee.name ?? node.callee.property?.name;
  // The manifest reader's method of this name takes a key, not help text.
  if (name === "flag" && node.callee.property) return [];
  // A notice may come with its message, and is otherwise recognised by its English.
  if (name === "notice") return stringsIn(node.arguments.at(-1));
  if (name === "quantity") return stringsIn(node.arguments[1]).flatMap((noun) => [`{0} ${noun}`, `{0} ${noun}s`]);
  return Object.hasOwn(TAKES_TEXT, name) ? node.arguments.slice(TAKES_TEXT[name]).flatMap(stringsIn) : [];
}

const files = fs.readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const translated = new Set();
const known = new Set();
const used = new Map();
for (const file of files.sort()) {
  const nodes = [...nodesOf(parseAst(fs.readFileSync(path.join("src", file), "utf8"), { lang: "ts" }))];
  // A result's fields are described only in the API's description.
  const inResults = new Set(nodes.filter(isResultSchema).flatMap((schema) => [...nodesOf(schema)]));
  const isForPeople = !NOT_FOR_PEOPLE.some((pattern) => pattern.test(file));
  for (const node of nodes) {
    if (isCatalog(file)) {
      if (node.type === "Property") translated.add(node.key.value ?? node.key.name);
      continue;
    }
    for (const text of [...stringsIn(node), ...codesOf(node)]) known.add(text);
    if (!isForPeople || inResults.has(node)) continue;
    for (const code of codesOf(node)) if (/[a-z]{2}/i.test(code) && !used.has(code)) used.set(code, file);
  }
}

const folders = process.argv.slice(2).map((folder) => folder.replace(/^(\.\/)?src\/?/, ""));
const isAsked = (file) => folders.length === 0 || folders.some((folder) => file.startsWith(folder));
const missing = [...used].filter(([code, file]) => !translated.has(code) && isAsked(file));
for (const [code, file] of missing) console.log(`missing\t${file}\t${JSON.stringify(code)}`);
// Some codes are put together at run time or come from a manifest, so look before you delete one of these.
const unused = [...translated].filter((code) => !known.has(code) && code.split(" ").length > 3);
if (folders.length === 0) for (const code of unused) console.log(`not found\t\t${JSON.stringify(code)}`);
console.log(`${used.size} messages, ${missing.length} without Chinese, ${unused.length} translations not found in the source`);
