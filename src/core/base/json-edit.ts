// Edits JSON and JSON5 text in place, so that comments, order and layout survive.
import { type ArrayNode, type MemberNode, type Node, type ObjectNode, parse, type ValueNode } from "@humanwhocodes/momoa";
import { invalid } from "./errors.js";

type Container = ObjectNode | ArrayNode;

function rootOf(text: string): ValueNode {
  return parse(text, { mode: "json5" }).body;
}

function nameOf({ name }: MemberNode): string {
  return name.type === "Identifier" ? name.name : name.value;
}

function isContainer(node: ValueNode): node is Container {
  return node.type === "Object" || node.type === "Array";
}

function childrenOf(node: Container): (Node & { value: ValueNode })[] {
  return node.type === "Object" ? node.members : node.elements;
}

/** As in parsing, the last of two equal keys counts. */
function childAt(node: ValueNode, step: string): (Node & { value: ValueNode }) | undefined {
  if (node.type === "Object") return node.members.findLast((member) => nameOf(member) === step);
  return node.type === "Array" && /^\d+$/.test(step) ? node.elements[Number(step)] : undefined;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset))?.[0] ?? "";
}

function render(value: unknown, text: string, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", `\n${indent}`);
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=[^\s*])/m.exec(text)?.[0] ?? "  ";
}

/** The offset of the comma that follows a value, past any comments, or -1. */
function commaAfter(text: string, offset: number): number {
  const gap = /(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
  gap.lastIndex = offset;
  gap.exec(text);
  return text[gap.lastIndex] === "," ? gap.lastIndex : -1;
}

/** Sets the value at `steps`, making the objects on the way. What it adds is plain JSON. */
export function setJsonValue(text: string, steps: readonly string[], value: unknown): string {
  const nest = (rest: readonly string[]): unknown => rest.reduceRight((inner, step) => ({ [step]: inner }), value);
  const replace = ({ loc }: ValueNode, replacement: unknown): string =>
    text.slice(0, loc.start.offset) + render(replacement, text, indentAt(text, loc.start.offset)) + text.slice(loc.end.offset);
  let node = rootOf(text);
  for (const [depth, step] of steps.entries()) {
    if (!isContainer(node)) return replace(node, nest(steps.slice(depth)));
    const child = childAt(node, step);
    if (child === undefined) return append(text, node, step, nest(steps.slice(depth + 1)));
    node = child.value;
  }
  return replace(node, value);
}

function append(text: string, node: Container, step: string, value: unknown): string {
  const children = childrenOf(node);
  if (node.type === "Array" && step !== `${children.length}`) {
    const message = `"${step}" is not a position in a list of ${children.length}.`;
    throw invalid("invalid_key", message, `Use an index from 0 to ${children.length}.`);
  }
  const outerIndent = indentAt(text, node.loc.start.offset);
  const last = children.at(-1);
  const startsOwnLine = last !== undefined && last.loc.start.line > node.loc.start.line;
  const indent = startsOwnLine ? indentAt(text, last.loc.start.offset) : outerIndent + indentUnit(text);
  const hasTrailingComma = last !== undefined && commaAfter(text, last.loc.end.offset) >= 0;
  const closeAt = node.loc.end.offset - 1;
  const head =
    last === undefined || hasTrailingComma
      ? text.slice(0, closeAt)
      : `${text.slice(0, last.loc.end.offset)},${text.slice(last.loc.end.offset, closeAt)}`;
  const entry = (node.type === "Object" ? `${JSON.stringify(step)}: ` : "") + render(value, text, indent);
  return `${head.trimEnd()}\n${indent}${entry}${hasTrailingComma ? "," : ""}\n${outerIndent}${text.slice(closeAt)}`;
}

/** Removes the value at `steps`. Text that does not have it comes back unchanged. */
export function removeJsonValue(text: string, steps: readonly string[]): string {
  let parent: ValueNode | undefined = rootOf(text);
  for (const step of steps.slice(0, -1)) parent = parent && childAt(parent, step)?.value;
  const child = parent && childAt(parent, steps.at(-1) ?? "");
  if (parent === undefined || child === undefined || !isContainer(parent)) return text;
  const { start, end } = child.loc;
  const ownComma = commaAfter(text, end.offset);
  const previous = childrenOf(parent).at(-2);
  // A value with no comma after it was the last one, so the comma before it must go too, for strict JSON.
  const earlierComma = ownComma < 0 && previous !== undefined ? commaAfter(text, previous.loc.end.offset) : -1;
  const without = (from: number, to: number, comma: number): string =>
    comma < 0 ? text.slice(from, to) : text.slice(from, comma) + text.slice(comma + 1, to);
  const before = without(0, start.offset, earlierComma);
  const after = without(end.offset, text.length, ownComma);
  const leavesBlankLine =
    indentAt(before, before.length) === before.slice(before.lastIndexOf("\n") + 1) && /^[ \t]*\r?\n/.test(after);
  const edited = leavesBlankLine
    ? before.slice(0, before.lastIndexOf("\n") + 1) + after.slice(after.indexOf("\n") + 1)
    : before + after;
  return parent.type === "Object" ? removeJsonValue(edited, steps) : edited;
}

/** Keys given twice in one object, of which a parser silently keeps the last. */
export function repeatedKeys(text: string): { steps: string[]; line: number }[] {
  function within(node: ValueNode, steps: string[]): { steps: string[]; line: number }[] {
    if (node.type === "Array") return node.elements.flatMap(({ value }, index) => within(value, [...steps, `${index}`]));
    if (node.type !== "Object") return [];
    const seen = new Set<string>();
    return node.members.flatMap((member) => {
      const name = nameOf(member);
      const repeats = seen.has(name) ? [{ steps: [...steps, name], line: member.loc.start.line }] : [];
      seen.add(name);
      return [...repeats, ...within(member.value, [...steps, name])];
    });
  }
  return within(rootOf(text), []);
}
