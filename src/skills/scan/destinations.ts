// Works out the addresses that a statement sends data to, from the assignments in the same file.
import { URL } from "./hosts.js";
import { everywhere, matchesOf } from "./patterns.js";
import type { Statement } from "./statement-types.js";
import { argumentsAt, STRING } from "./statements.js";

// Addresses are evaluated as strings. These private-use characters mark the parts that are known only at run time.
const UNKNOWN = "\uE000";
const PAGE_HOST = "\uE001";
const STORED = "\uE002";
const MAX_DEPTH = 6;
const MAX_FORMS = 16;
const MAX_STEPS = 300;
const MAX_CHARACTERS_READ = 300_000;

const LOCATION = /^(?:(?:window|document|self)\.)?location$/;
/** Calls that leave an address's host unchanged: converting it to a string, or its scheme to `ws`. */
const KEEPS_HOST = /\.toString\(\)$|\.replace\(["'/]\^?https?\??:?["'/]i?, ?["']wss?:?["']\)$/;
const LOCATION_PARTS = new Map([
  ["host", PAGE_HOST],
  ["hostname", PAGE_HOST],
  ["port", "80"],
  ["protocol", "https:"],
  ["origin", `https://${PAGE_HOST}`],
  ["href", `https://${PAGE_HOST}/`],
]);
const OWN_ADDRESS = new RegExp(
  `^(?:(?:\\w+:)?//${PAGE_HOST}(?::\\d+)?(?:[/?#]|$)|/[\\w?#]|/$|\\.{1,2}/|[?#]|\\w[\\w.-]*[/?]|data:)`,
);
/** Matches an address that leaks nothing: the stored value is the address itself, or is not in it at all. */
const CARRIES_NOTHING = new RegExp(`^${STORED}?[^${UNKNOWN}${STORED}]*$`);
const ASSIGNMENT = /(?<![\w$])([\w$]{1,80}) ?(\+?)=(?![=>]) ?/g;
/** Other ways to give a name a value: a pattern, a loop, a callback's parameters, `||=`. */
const BINDING =
  /[[{]([\w$,: ]{1,200})[\]}] ?=(?![=>])|\bfor ?\(([^;()]{1,80}?) (?:of|in) |\(([\w$, ]{1,200})\) ?=>|\b([\w$]{1,80}) ?(?:=>|(?:\|\||&&|\?\?)=)|\bfunction ?\(([^()]{1,200})\)/g;
const MOVES_PAGE =
  /<base\b|["']base["']|\b(?:var|let|const|function) location\b|[(,] ?location ?[,)] ?(?:=>|\{)|\.host(?:name)? ?=[^=]|(?<!location)\.href ?=[^=\n][^\n]{0,40}\/\//;
const CALLS =
  /\b(?:fetch|sendBeacon|WebSocket|EventSource|axios|window\.open|(?:axios|\$)\.(?:post|put|patch|get))\(|([\w$]{1,80})\.send\(/g;
const NAVIGATES = /(?:\.src|\blocation(?:\.href)?) ?=(?!=) ?/g;
const URLS = everywhere(URL);

/** Splits text at each operator outside strings and brackets. With `stop`, only the part before the first is returned. */
function splitAt(text: string, operator: RegExp, stop = false): string[] {
  const masked = text.replace(STRING, (literal) => "_".repeat(literal.length));
  const parts: string[] = [];
  let depth = 0;
  let from = 0;
  for (const match of masked.matchAll(new RegExp(`[()[\\]{}]|${operator.source}`, "g"))) {
    const [sign] = match;
    if ("([{".includes(sign)) depth++;
    else if (")]}".includes(sign) && depth > 0) depth--;
    else if (depth === 0) {
      parts.push(text.slice(from, match.index));
      from = match.index + sign.length;
      if (stop) return parts;
    }
  }
  return [...parts, text.slice(from)];
}

const expressionAt = (text: string, start: number): string => splitAt(text.slice(start), /[,;]|<\//, true)[0] ?? "";

/** The values that one file assigns to its variables. */
export interface Definitions {
  /** The expressions assigned to each name. The key `f()` holds what `f` returns, and `x.open` the URLs passed to `x.open`. */
  values: Map<string, string[]>;
  /** Whether the code changes what `location` or a relative address points to. */
  movesPage: boolean;
  /** How many more characters may be read to work out this file's addresses. After that they are unknown. */
  budget: number;
}

export function definitionsIn(statements: Statement[]): Definitions {
  const values = new Map<string, string[]>();
  function define(name: string, value: string): void {
    const known = values.get(name) ?? [];
    values.set(name, known);
    if (!known.includes(value) && known.length <= MAX_FORMS) known.push(value);
  }
  for (const { text, routine } of statements) {
    for (const assignment of matchesOf(ASSIGNMENT, text).slice(0, MAX_FORMS)) {
      const [whole, name = "", appends] = assignment;
      const value = expressionAt(text, assignment.index + whole.length);
      const earlierValues = appends ? (values.get(name) ?? [UNKNOWN]) : [""];
      const forms = earlierValues.map((earlier) => (earlier ? `(${earlier})+${value}` : value));
      for (const form of forms) define(name, form);
    }
    for (const [, ...groups] of matchesOf(BINDING, text)) {
      const names = groups.join(" ").match(/[\w$]+/g) ?? [];
      for (const name of names) define(name, UNKNOWN);
    }
    const returned = /\breturn\b ?/.exec(text);
    if (routine && returned) {
      const value = expressionAt(text, returned.index + returned[0].length);
      define(`${routine.scope?.alias ?? routine.name}()`, value);
    }
    for (const parameter of routine?.parameters ?? []) define(parameter, UNKNOWN);
    const call = /([\w$]{1,80})\.(open|setItem)\(/.exec(text);
    if (call) {
      const [whole, receiver, method] = call;
      const [, secondArgument = ""] = argumentsAt(text, call.index + whole.length - 1).values;
      define(method === "open" ? `${receiver}.open` : "setItem", secondArgument);
    }
  }
  return { values, movesPage: MOVES_PAGE.test(statements[0]?.source.code ?? ""), budget: MAX_CHARACTERS_READ };
}

/** Every string that an expression could evaluate to. */
function formsOf(expression: string, definitions: Definitions): string[] {
  const { values } = definitions;
  let steps = 0;
  function joined(parts: string[][]): string[] {
    return parts.reduce(
      (starts, ends) => {
        const forms = [...new Set(starts.flatMap((start) => ends.map((end) => start + end)))];
        return forms.length > MAX_FORMS ? starts.map((start) => start + UNKNOWN) : forms;
      },
      [""],
    );
  }
  function evaluate(written: string, depth: number): string[] {
    definitions.budget -= written.length + 1;
    if (depth > MAX_DEPTH || ++steps > MAX_STEPS || definitions.budget < 0) return [UNKNOWN];
    const text = written.trim().replace(KEEPS_HOST, "");
    const inner = (part: string): string[] => evaluate(part, depth);
    const named = (name: string): string[] | undefined => values.get(name)?.flatMap((value) => evaluate(value, depth + 1));
    const [, ...branches] = splitAt(text, /(?<!\?)\?(?![?.])|:/);
    if (branches.length > 1) return branches.flatMap(inner);
    const choices = splitAt(text, /\|\||\?\?/);
    if (choices.length > 1) return choices.flatMap(inner);
    const terms = splitAt(text, /\+/);
    if (terms.length > 1) return joined(terms.map(inner));
    if (text.match(STRING)?.[0] === text) {
      const pieces = text.startsWith("`") ? text.slice(1, -1).split(/\$\{([^{}]*)\}/) : [text.slice(1, -1)];
      return joined(pieces.map((piece, index) => (index % 2 === 1 ? inner(piece) : [piece])));
    }
    if (/^(?:null|undefined)$/.test(text)) return [];
    if (/^\d+$/.test(text)) return [text];
    const [, owner = text, part = "href"] = /^(.+)\.(?!location$)(\w+)$/.exec(text) ?? [];
    const isLocation = LOCATION.test(owner) || values.get(owner)?.every((value) => LOCATION.test(value.trim()));
    if (isLocation) return [LOCATION_PARTS.get(part) ?? UNKNOWN];
    if (part === "href" && owner !== text) return inner(owner);
    if (/^(?:this\.)?[\w$]+$/.test(text)) return named(text.replace("this.", "")) ?? [UNKNOWN];
    const bracket = text.indexOf("(");
    const { values: given, end } = argumentsAt(text, bracket);
    if (bracket < 0 || end !== text.length - 1) return [UNKNOWN];
    const callee = text.slice(0, bracket).trim();
    if (callee === "" || /^new (?:WebSocket|EventSource)$/.test(callee)) return inner(given[0] ?? "");
    // The host comes from the base, unless the first argument has its own, so either argument could be the destination.
    if (callee === "new URL") return given.flatMap(inner);
    if (callee === "new XMLHttpRequest") return [];
    if (/^[\w.]*Storage\.getItem$/.test(callee))
      return [STORED, ...(named("setItem") ?? []).filter((form) => form.includes("//"))];
    return named(`${callee}()`) ?? [UNKNOWN];
  }
  return evaluate(expression, 0);
}

/** A variable's string value, if the file shows that it can have only one. */
export function constantOf(name: string, definitions: Definitions): string | undefined {
  const [form, ...others] = formsOf(name, definitions);
  return others.length === 0 && /^[\w.:-]+$/.test(form ?? "") ? form : undefined;
}

/** Whether a statement in a web page sends data only to the page's own server. */
export function staysOnPageHost({ text }: Statement, definitions: Definitions): boolean {
  const forms = (expression: string): string[] => formsOf(expression, definitions);
  const requests = matchesOf(CALLS, text).map((match) => {
    const [call, receiver] = match;
    return receiver === undefined
      ? forms(expressionAt(text, match.index + call.length))
      : [...forms(receiver), ...(definitions.values.get(`${receiver}.open`) ?? []).flatMap(forms)];
  });
  const loads = matchesOf(NAVIGATES, text).map((match) => forms(expressionAt(text, match.index + match[0].length)));
  const isOwn = (form: string): boolean => !definitions.movesPage && OWN_ADDRESS.test(form);
  const otherCalls = /\b(?:request|post|put|patch|ajax|curl|wget)\b/i.test(text.replace(CALLS, "").replace(STRING, ""));
  return (
    !otherCalls &&
    requests.length + loads.length > 0 &&
    requests.every((each) => each.length > 0 && each.every(isOwn)) &&
    loads.every((each) => each.length > 0 && each.every((form) => isOwn(form) || CARRIES_NOTHING.test(form)))
  );
}

/** The addresses that a statement names, itself or through its variables. */
export function addressesOf({ text }: Statement, definitions: Definitions): string[] {
  const { values } = definitions;
  const texts = new Set([text]);
  for (const each of texts) {
    definitions.budget -= each.length + 1;
    if (definitions.budget < 0) return [];
    const code = each.replace(URLS, " ").replace(STRING, (literal) => literal.match(/[${]\w+/g)?.join(" ") ?? " ");
    for (const name of code.match(/\w+/g) ?? []) {
      // Skip the results of calls, which are not addresses written in the file.
      for (const value of values.get(name) ?? []) if (!/\w\(|\$\(/.test(value) || /env/i.test(value)) texts.add(value);
    }
  }
  return [...texts].flatMap((each) => matchesOf(URLS, each).map(([address]) => address));
}
