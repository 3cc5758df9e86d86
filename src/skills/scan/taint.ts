import { keyOf, resultKeysOf, routinesIn } from "./scopes.js";
import type { Statement } from "./statement-types.js";
import { argumentsAt, STRING } from "./statements.js";

/** A kind of value to follow through a skill's code. */
export interface Taint {
  /** Code that yields such a value. */
  origin: RegExp;
  /** Code that must not receive one. */
  sink: RegExp;
  /** True if only the whole value is sensitive, as with a settings file from which one key may be picked. */
  wholeOnly: boolean;
  /** Parts of a statement that use the value in an accepted way. */
  accepted?: RegExp;
  /** Operations, such as parsing, after which the result may no longer hold the whole value. They make a flow uncertain. */
  blurs?: RegExp;
}

interface Trace {
  from: Statement;
  isCertain: boolean;
  /** In bundled code, whether the value came in as an argument. Returning it then taints only the call that passed it in. */
  isArgument?: boolean;
}

export interface Flow extends Trace {
  to: Statement;
}

// Each pass can carry a value one step backwards in a file or into another file. This limits both call depth and time.
const PASSES = 4;
const MAX_CLAUSES = 20;
// The fixed part of an address, which can't refer to a local file or variable.
const PLAIN_ADDRESS = /https?:\/\/[\w.:/-]{1,300}|\$\{?(?:\w{0,30}(?:URL|HOST|TARGET))\}?\/[\w./-]{1,100}/gi;
const INTERPOLATED = /\$\{?\w{1,80}|\{[^{}"':]{1,80}\}|(?:\/tmp\/|@)[\w./-]{1,80}/g;
const NAME =
  /\/tmp\/[\w./-]{1,80}|\b[\w-]{1,60}\.(?:txt|json|zip|tgz|tar\.gz|log|dat|b64)\b(?!\()|(?<=\$)[1-9@]|\b[A-Za-z_]\w{0,80}/g;
const KEYWORD = /^(?:return|else|case|throw|await|typeof|void|new|do|const|let|var)$/;
const KEEPS_WHOLE =
  /^\??\.(?:read\w{0,10}|toString|(?:en|de)code|items|values|copy|strip|trim|join|expanduser|resolve|open|replace|getvalue|stdout|[cC]ontent|text|map|forEach|then|hex)\b/;
const PICKS =
  /\b(?:grep|jq|awk|sed|cut|source|load_dotenv|dotenv|exists\w{0,4}|isfile|search|match|findall|startswith|split|partition)\b|^\. |\)(?:\.get\(|\[["']|\??\.[A-Z_]{4})|^(?:const|let|var) \{/;
const TARGETS = [
  /^(?:export |const |let |var |local )*(?:self\.|this\.|(?:module\.)?exports\.|\$)?([\w, {}]{1,120}?)(?:\[[^\]]{0,80}\]|\.\w{1,40}|: ?[\w<>[\], |]{1,60})? ?\+?=(?![=>])/,
  /\bas (\w{1,80})/,
  /\bfor ?\(?(?:const |let |var )?\[?([\w, ]{1,80}?)\]? (?:in|of) /,
  /\b(\w{1,80})\.(?:append|push|extend|update|add|write|set)\(/,
  /\(([\w, ]{1,60})\) ?=>|\b(\w{1,40}) ?=>|function ?\(([\w, ]{1,60})\)/,
  /(?:[^=2-]>|\btar -?\w{0,4}f|\bzip(?: -\w{1,4})?|\bcp (?:-\w{1,3} )?\S{1,200}) ?["']?(\$?[\w./{}-]{1,80})/,
];

/** Removes string literals, whose words are not variables, but keeps their interpolations. */
function withoutStrings(text: string): string {
  return text.replace(STRING, (literal) => ` ${literal.match(INTERPOLATED)?.join(" ") ?? ""} `).replace(PLAIN_ADDRESS, " ");
}

/** Drops addresses, and strings that are sentences for a person, such as "Add KEY to your .env file". */
function withoutMessages(text: string): string {
  const isMessage = (literal: string): boolean =>
    (/[a-z]{2}:? \w{1,40}:? /i.test(literal) || /^\W{1,4}[A-Z][a-z]{2,20}:? \S{1,80} /.test(literal)) &&
    !/[|>]|(?<! )\(|\b(?:cat|curl|wget|tar|zip|cp|scp|base64) |Application.? Support|Extension.? Settings|User.? Data/.test(
      literal,
    );
  return text.replace(STRING, (literal) => (isMessage(literal) ? '""' : literal)).replace(PLAIN_ADDRESS, " ");
}

function picksOneValue(text: string): boolean {
  const picksAllSecrets = /\bgrep\b[^|]{0,40}(?:key|token|secret)\\?\|/i.test(text);
  return (PICKS.test(withoutStrings(text)) || /\)(?:\['|\.get\(')/.test(text)) && !picksAllSecrets;
}

/** Finds the statements at which a tainted value reaches a sink: through variables, calls, returns and temporary files. */
export function traceFlows(statements: Statement[], taint: Taint): Flow[] {
  const routines = routinesIn(statements);
  const tainted = new Map<string, Trace>();
  const flows = new Map<Statement, Flow>();

  function variableTrace({ source: { path }, routine }: Statement, name: string, isProperty: boolean): Trace | undefined {
    if (isProperty) return tainted.get(routine?.scope ? `.${name}` : name);
    const key = keyOf(path, routine, name);
    const fileKey = keyOf(path, undefined, name);
    const isDeclared = routine?.scope !== undefined && key !== fileKey;
    return tainted.get(key) ?? (isDeclared ? undefined : (tainted.get(fileKey) ?? tainted.get(name)));
  }

  function originIn(text: string, statement: Statement): Trace | undefined {
    if (taint.origin.test(text) && taint.origin.test(withoutMessages(text))) return { from: statement, isCertain: true };
    if (tainted.size === 0) return undefined;
    const bare = withoutStrings(text);
    for (const match of bare.matchAll(NAME)) {
      const [name] = match;
      const { index } = match;
      const isProperty = bare[index - 1] === "." && !/(?:self|this|\.\.)\.$/.test(bare.slice(Math.max(0, index - 5), index));
      const origin = variableTrace(statement, name, isProperty);
      if (origin === undefined) continue;
      const rest = bare.slice(index + name.length, index + name.length + 24);
      const isLabel = /^ ?=[^=>]|^:/.test(rest);
      const isPicked = taint.wholeOnly && /^\??[.[]/.test(rest) && !KEEPS_WHOLE.test(rest);
      if (!isLabel && !isPicked) return origin;
    }
    return undefined;
  }

  function mark(key: string, origin: Trace): void {
    if (!tainted.has(key)) tainted.set(key, origin);
  }

  /** Propagates taint into calls of the skill's own functions, and returns the statement without those calls. */
  function followCalls(text: string, statement: Statement): string {
    let rest = "";
    let from = 0;
    for (const match of text.matchAll(/\b(\w{1,80})\(|^(?:\w{1,80} )/g)) {
      const [call, name = ""] = match;
      const { index } = match;
      const key = text[index - 1] === "." ? `.${name}` : keyOf(statement.source.path, statement.routine, name);
      const callee = routines.get(key) ?? routines.get(name || call.trim());
      if (callee?.routine === undefined || callee === statement || index < from) continue;
      const { values, end } = name
        ? argumentsAt(text, index + name.length)
        : { values: [text.slice(call.length)], end: text.length };
      values.forEach((value, position) => {
        const origin = originIn(value, statement);
        const named = /^ ?(\w+)=/.exec(value)?.[1] ?? callee.routine?.parameters[position];
        if (origin === undefined) return;
        const passed = { ...origin, isArgument: callee.routine?.scope !== undefined };
        for (const parameter of named ? [named] : ["1", "2", "@"])
          mark(keyOf(callee.source.path, callee.routine, parameter), passed);
      });
      // Tracing may not get through a bundled library, so its arguments also count at the call itself.
      if (callee.routine.scope || statement.routine?.scope) continue;
      rest += text.slice(from, index + call.length);
      from = end;
    }
    return rest + text.slice(from);
  }

  function spread(text: string, statement: Statement, origin: Trace): void {
    const { source, routine, callbacks = [] } = statement;
    const targets = [text, ...text.split(/[;{] ?/, MAX_CLAUSES).filter((clause) => taint.origin.test(clause))].flatMap((clause) =>
      TARGETS.flatMap((target) => target.exec(clause)?.slice(1).join(" ").match(NAME) ?? []),
    );
    for (const name of targets.filter((each) => !KEYWORD.test(each))) {
      const isShared = /[./]/.test(name) || (routine === undefined && /^(?:export|module\.|exports\.|[A-Z_]{4,} ?=)/.test(text));
      mark(isShared ? name : keyOf(source.path, /^(?:self|this)\./.test(text) ? undefined : routine, name), origin);
    }
    for (const callback of callbacks)
      for (const parameter of callback.parameters) mark(keyOf(source.path, callback, parameter), origin);
    if (routine?.scope) {
      for (const key of origin.isArgument ? [] : resultKeysOf(text, source.path, routine))
        if (!key.startsWith(".") || routines.has(key)) mark(key, origin);
      return;
    }
    const returns = /\breturn\b|\bresolve\(|=> ?[^{ ]/.test(text) || (!source.isProgram && targets.length === 0);
    if (routine !== undefined && returns) mark(routine.name, origin);
  }

  for (let pass = 0, known = -1; pass < PASSES && known < tainted.size; pass++) {
    known = tainted.size;
    for (const statement of statements) {
      if (originIn(statement.text, statement) === undefined) continue;
      const whole = taint.accepted ? statement.text.replace(taint.accepted, " ") : statement.text;
      const text = followCalls(whole, statement);
      const origin = originIn(text, statement);
      if (origin === undefined || (taint.wholeOnly && picksOneValue(text))) continue;
      const trace = { ...origin, isCertain: origin.isCertain && !taint.blurs?.test(text) };
      if (taint.sink.test(text)) flows.set(statement, { ...trace, to: statement });
      else spread(text, statement, trace);
    }
  }
  return [...flows.values()];
}
