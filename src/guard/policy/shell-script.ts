import type { AndOr, Assignment, Command, ParsedScript, Redirection, Statement, SyntaxNode, TestExpression, Word } from "unbash";
import { forEachChild, parse } from "unbash";
import type { Argument, SystemView } from "./analysis.js";
import { type Flow, visitInput, visitShellCall } from "./builtins.js";
import type { Dialect } from "./interpreters.js";
import { readParts, readWord, type WordReader } from "./shell-words.js";
import { anyOf, doubt, doubtUnnamed, type Folders, noteOperand, type Walk } from "./walk.js";

interface Pass {
  walk: Walk;
  dialect: Dialect;
  /** The text that node positions refer to. */
  source: string;
}

/** Records every command in shell text. Only known kinds of syntax are accepted, so anything new or unknown is a doubt. */
export function visitShellText(walk: Walk, text: string, dialect: Dialect, cwds: Folders): void {
  // The shell joins continued lines before it reads tokens, so a break inside one can hide `$(` or a here-document's end.
  if (/[^ \t]\\\n/.test(text)) doubt(walk, "hidden", text, "continues a line in the middle of a word");
  try {
    visitScript({ walk, dialect, source: text }, parse(text), text, cwds);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    doubtUnnamed(walk, text, "is nested too deeply to be read");
  }
}

function visitScript(pass: Pass, script: ParsedScript | undefined, text: string, cwds: Folders): void {
  const problem = script === undefined ? "it is nested too deeply" : script.errors?.[0]?.message;
  if (problem !== undefined) doubtUnnamed(pass.walk, text, `could not be parsed (${problem})`);
  if (script !== undefined) visitList({ ...pass, source: script.source ?? pass.source }, script.commands, cwds);
}

function sameFolders(cwds: Folders): Flow {
  return { ok: cwds, failed: cwds };
}

function possibleFolders({ ok, failed }: Flow): Folders {
  return anyOf(ok, failed);
}

function visitList(pass: Pass, statements: readonly Statement[], cwds: Folders): Flow {
  return statements.reduce((before, statement) => {
    const after = visit(pass, statement.command, possibleFolders(before));
    return statement.background ? sameFolders(possibleFolders(before)) : after;
  }, sameFolders(cwds));
}

function visit(pass: Pass, node: SyntaxNode, cwds: Folders): Flow {
  const reader = readerFor(pass, cwds);
  const text = pass.source.slice(node.pos, node.end);
  switch (node.type) {
    case "Command":
      return visitCommand(pass, node, cwds);
    case "CompoundList":
      return visitList(pass, node.commands, cwds);
    case "BraceGroup":
      return visit(pass, node.body, cwds);
    case "Subshell":
      visit(pass, node.body, cwds);
      return sameFolders(cwds);
    case "AndOr":
      return visitChain(pass, node, cwds);
    case "Pipeline": {
      if (node.operators.includes("|&") || node.prefixes.some((prefix) => prefix.type === "Time")) reader.bashOnly(text);
      const flows = node.commands.map((command) => visit(pass, command, cwds));
      return sameFolders(flows.length === 1 ? anyOf(...flows.map(possibleFolders)) : cwds);
    }
    case "Redirected":
      for (const redirection of node.redirects) visitRedirection(pass, redirection, cwds);
      return visit(pass, node.command, cwds);
    case "If": {
      let untaken = cwds;
      const ends = [node, ...node.elif].map((branch) => {
        const condition = visit(pass, branch.clause, untaken);
        untaken = condition.failed;
        return possibleFolders(visit(pass, branch.then, condition.ok));
      });
      return sameFolders(anyOf(...ends, node.else ? possibleFolders(visit(pass, node.else, untaken)) : untaken));
    }
    case "For": {
      const words = node.wordlist?.map((word) => readWord(word, reader));
      pass.walk.assignments.push({ name: node.name.value, value: undefined, words, exported: false, cwds });
      return visitRepeated(pass, [node.body], cwds);
    }
    case "While":
      return visitRepeated(pass, [node.clause, node.body], cwds);
    case "Case":
      for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) readWord(word, reader);
      return visitRepeated(
        pass,
        node.items.map((item) => item.body),
        cwds,
      );
    case "TestCommand":
      reader.bashOnly(text);
      visitTest(node.expression, text, reader);
      return sameFolders(cwds);
    default:
      reader.unfollowed(node, text, node.type === "Function" ? "defines a function" : "is syntax that is not followed");
      return sameFolders(cwds);
  }
}

function visitChain(pass: Pass, { commands, operators }: AndOr, cwds: Folders): Flow {
  return commands.reduce<Flow>((before, command, at) => {
    const onFailure = operators[at - 1] === "||";
    const after = visit(pass, command, onFailure ? before.failed : before.ok);
    if (at === 0) return after;
    return onFailure ? { ...after, ok: anyOf(before.ok, after.ok) } : { ...after, failed: anyOf(before.failed, after.failed) };
  }, sameFolders(cwds));
}

/** Parts that may run any number of times, in any order. One pass is enough only if none of them changes folder. */
function visitRepeated(pass: Pass, parts: readonly SyntaxNode[], cwds: Folders): Flow {
  const moving = parts.filter((part) => possibleFolders(visit(pass, part, cwds)).some((cwd) => !cwds.includes(cwd)));
  for (const part of moving)
    doubt(pass.walk, "hidden", pass.source.slice(part.pos, part.end), "changes folder in a loop or a case");
  return sameFolders(moving.length > 0 ? [undefined] : cwds);
}

function visitTest(test: TestExpression, text: string, reader: WordReader): void {
  if (test.type === "TestLogical") for (const operand of test.operands) visitTest(operand, text, reader);
  else if (test.type === "TestNot") visitTest(test.operand, text, reader);
  else if (test.type === "TestGroup") visitTest(test.expression, text, reader);
  else if (/^(-(v|R|eq|ne|lt|le|gt|ge)|=~)$/.test(test.operator))
    reader.unfollowed(test, text, "evaluates its operands, which can run code");
  else for (const word of test.type === "TestUnary" ? [test.operand] : [test.left, test.right]) readWord(word, reader);
}

function visitCommand(pass: Pass, command: Command, cwds: Folders): Flow {
  const reader = readerFor(pass, cwds);
  for (const redirection of command.redirects) visitRedirection(pass, redirection, cwds);
  for (const item of command.prefix) if (item.type === "Assignment") visitVariable(pass, item, command.name !== undefined, cwds);
  if (command.name === undefined) return sameFolders(cwds);
  const assignments = command.args.filter((argument) => argument.type === "Assignment");
  for (const assignment of assignments) visitVariable(pass, assignment, true, cwds);
  if (command.name.text === "export" && assignments.length > 0 && assignments.length === command.args.length)
    return sameFolders(cwds);
  const argumentOf = (item: Word | Assignment): Argument =>
    item.type === "Word" ? readWord(item, reader) : { source: item.text, value: undefined, splits: false };
  return visitShellCall(pass.walk, [command.name, ...command.args].map(argumentOf), cwds, pass.dialect);
}

function visitVariable(pass: Pass, assignment: Assignment, exported: boolean, cwds: Folders): void {
  const reader = readerFor(pass, cwds);
  if (assignment.index !== undefined || assignment.value.type === "ArrayValue" || assignment.append) {
    reader.unfollowed(assignment, assignment.text, "is an array or appending assignment, which is not followed");
  } else {
    const word = readWord(assignment.value, reader);
    pass.walk.assignments.push({ name: assignment.name, value: word.value, words: [word], exported, cwds });
  }
}

function visitRedirection(pass: Pass, redirection: Redirection, cwds: Folders): void {
  const reader = readerFor(pass, cwds);
  const text = pass.source.slice(redirection.pos, redirection.end);
  const { descriptor, operator } = redirection;
  if (descriptor && (descriptor.type !== "FileDescriptor" || descriptor.end - descriptor.pos > 1)) {
    doubt(pass.walk, "hidden", text, "names a descriptor in a way that is not followed");
  }
  if (redirection.type === "HereDoc") {
    const { body, closing, delimiter } = redirection;
    const isPlain =
      closing && /^(\w+|'\w+'|"\w+")$/.test(delimiter?.text ?? "") && (delimiter?.quoted || !body.text.includes("\\\n"));
    if (!isPlain) doubt(pass.walk, "hidden", text, "is a here-document whose end is not certain");
    if (!delimiter?.quoted)
      readParts(body.parts ?? [{ ...body, type: "Literal", text: body.text, value: body.text }], true, reader);
    return;
  }
  if (operator.startsWith("&") || operator === "<<<") reader.bashOnly(text);
  const target = redirection.target && readWord(redirection.target, reader);
  const copiesDescriptor = operator.endsWith("&") && /^[\d-]$/.test(target?.source ?? "");
  if (operator === "<<<" || copiesDescriptor || target?.value === "/dev/null") return;
  if (operator === "<") visitInput(pass.walk, target, cwds);
  else noteOperand(pass.walk, target, cwds, "write");
  // Bash expands the word after `>&` a second time.
  doubt(pass.walk, operator.endsWith("&") ? "hidden" : "effect", text, operator === "<" ? "reads a file" : "writes to a file");
}

/** `$(cat <<'END' … END)` is how agents pass text of several lines. */
function hereDocumentOf(script: ParsedScript | undefined, systemView: SystemView): string | undefined {
  const [statement, ...others] = script?.commands ?? [];
  const command = statement?.command;
  if (others.length > 0 || script?.errors?.length || statement?.background || command?.type !== "Command") return undefined;
  const [redirection, ...more] = command.redirects;
  const isPlainCat = command.name?.text === "cat" && command.args.length + command.prefix.length + more.length === 0;
  if (!isPlainCat || !systemView.locate("cat", undefined)?.system || redirection?.type !== "HereDoc") return undefined;
  const { operator, descriptor, delimiter, body } = redirection;
  const isConstant = operator === "<<" && descriptor === undefined && (delimiter?.quoted || !/[$`\\]/.test(body.text));
  // The shell drops the line breaks at the end.
  return isConstant ? body.text.slice(0, body.text.split("").findLastIndex((character) => character !== "\n") + 1) : undefined;
}

function readerFor(pass: Pass, cwds: Folders): WordReader {
  const findCommands = (node: SyntaxNode): void => {
    if (node.type === "Script") visitScript(pass, node, pass.source.slice(node.pos, node.end), cwds);
    else if (node.type === "Command") visitCommand(pass, node, cwds);
    else forEachChild(node, findCommands);
  };
  return {
    homeDir: pass.walk.systemView.homeDir,
    script: (script, text) => visitScript(pass, script, text, cwds),
    constantOutput: (script) => hereDocumentOf(script, pass.walk.systemView),
    unfollowed(node, text, why): void {
      doubt(pass.walk, "hidden", text, why);
      forEachChild(node, findCommands);
    },
    bashOnly(text): void {
      if (pass.dialect !== "bash") doubt(pass.walk, "hidden", text, "is bash syntax, which `sh` may read differently");
    },
  };
}
