import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { invalid, SkillmoatError } from "../../core/base/errors.js";
import { isInside } from "../../core/base/paths.js";
import { isRecord, mergeDeep } from "../../core/base/records.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { errorsOf, type SkillResult } from "../../runs/records/result.js";
import { forgetRun } from "../../runs/records/retention.js";
import { resolveInputs } from "../../runs/typed/inputs.js";
import { outputErrors } from "../../runs/typed/protocol.js";
import { runSkill } from "../../runs/typed/run.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import type { TestCase } from "./cases.js";

/** The error reasons that mean a skill broke the protocol. A test case may not expect one. */
const PROTOCOL_VIOLATIONS = new Set<unknown>([
  "crashed",
  "timeout",
  "no_output",
  "invalid_output",
  "invalid_plan",
  "output_too_large",
  "plan_refused",
]);

function readTree(root: string, prefix = "", tree: Record<string, string> = {}): Record<string, string> {
  for (const entry of fs.readdirSync(path.join(root, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    if (entry.isDirectory()) {
      tree[`${name}/`] = "";
      readTree(root, `${name}/`, tree);
    } else {
      tree[name] = entry.isFile() ? fs.readFileSync(path.join(root, name), "utf8") : "(not a regular file)";
    }
  }
  return tree;
}

function layOut(root: string, files: TestCase["files"]): void {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(name.endsWith("/") ? file : path.dirname(file), { recursive: true });
    if (!name.endsWith("/")) fs.writeFileSync(file, content ?? name);
  }
}

function changesBetween(before: Record<string, string>, after: Record<string, string>): string {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...names]
    .filter((name) => before[name] !== after[name])
    .slice(0, 5)
    .join(", ");
}

function protocolFailures(skill: TypedSkill, result: SkillResult): string[] {
  const breaches = errorsOf(result)
    .filter(isRecord)
    .filter(({ reason }) => PROTOCOL_VIOLATIONS.has(reason));
  if (breaches.length > 0)
    return errorsOf(result).map((error) => `protocol: ${isRecord(error) ? (error.message ?? error.reason) : error}`);
  const lacking = result.status === "error" ? outputErrors(skill.manifest.outputs, result) : [];
  return lacking.map(({ message }) => `protocol: a failure must have the same shape as a success. ${message}`);
}

/** A case runs in its own folder, ignores the user's input defaults, and does not evict the user's run records. */
function caseContext(context: Context, skill: TypedSkill, root: string): Context {
  const config = mergeDeep(context.config, { runs: { keepCount: Number.MAX_SAFE_INTEGER } });
  const entry = { ...config.skills?.entries?.[skill.key], config: {} };
  const skills = { ...config.skills, entries: { ...config.skills?.entries, [skill.key]: entry } };
  return contextWith(context, { callerDir: root, config: { ...config, skills } });
}

async function runInFolder(
  context: Context,
  skill: TypedSkill,
  testCase: TestCase,
  root: string,
  noSandbox: boolean,
): Promise<string[]> {
  const {
    files,
    expect,
    idempotent,
    inputs: { preview_only: previewOnly, ...inputs },
  } = testCase;
  // Test cases come with the skill, so they must not be able to point it at the user's files.
  const isOwnFile = (real: string): boolean => isInside(skill.baseDir, real) && real !== skill.baseDir;
  const stray = resolveInputs(context, skill, inputs).roots.find((real) => !isInside(root, real) && !isOwnFile(real));
  if (stray)
    throw invalid("outside_test_folder", `${stray} is outside the test's folder.`, "Use relative paths in a case's inputs.");

  async function run(apply: boolean): Promise<SkillResult> {
    const finished = await runSkill(context, skill, inputs, { apply, allowDestructive: true, noSandbox, writableFolder: root });
    if ("run" in finished) forgetRun(context, finished.run.id);
    const relative = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? value.replaceAll(root + path.sep, "").replaceAll(root, ".") : value;
    return JSON.parse(JSON.stringify(finished.result), relative) as SkillResult;
  }

  layOut(root, files);
  const before = readTree(root);
  let result = await run(false);
  const previewChanges = changesBetween(before, readTree(root));
  if (previewChanges) return [`protocol: a preview must change nothing, but it changed ${previewChanges}`];
  const failures = protocolFailures(skill, result);
  if (failures.length === 0 && (testCase.apply ?? (previewOnly === false || expect.tree !== undefined || idempotent))) {
    result = await run(true);
    failures.push(...protocolFailures(skill, result));
  }
  if (failures.length > 0) return failures;
  const after = readTree(root);
  const expectsStatus = isRecord(expect.output) && "status" in expect.output;
  if (!expectsStatus && (result.status === "error" || result.status === "partial")) {
    failures.push(`output.status is ${result.status}: ${JSON.stringify(errorsOf(result)).slice(0, 300)}`);
  }
  if (expect.output !== undefined) failures.push(...outputDifferences(expect.output, result, "output"));
  if (expect.tree !== undefined) failures.push(...treeDifferences(expect.tree, after).map((difference) => `tree: ${difference}`));
  if (expect.error !== undefined) failures.push(`expected the error ${expect.error}, but the skill ran`);
  if (idempotent) {
    failures.push(...protocolFailures(skill, await run(true)));
    const secondChanges = changesBetween(after, readTree(root));
    if (secondChanges) failures.push(`a second run must change nothing, but it changed ${secondChanges}`);
  }
  return failures;
}

/** Runs one case in a temporary folder, the same way as a real run, and returns what went wrong. */
export async function runCase(context: Context, skill: TypedSkill, testCase: TestCase, noSandbox: boolean): Promise<string[]> {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-case-")));
  try {
    return await runInFolder(caseContext(context, skill, root), skill, testCase, root, noSandbox);
  } catch (error) {
    if (!(error instanceof SkillmoatError)) throw error;
    return error.code === testCase.expect.error ? [] : [`${error.code}: ${error.message} ${error.hint}`];
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

const shown = (value: unknown): string => (value === undefined ? "nothing" : JSON.stringify(value).slice(0, 200));

/** The differences between `actual` and `expected`. An actual object may have extra keys, but lists must have equal lengths. */
function outputDifferences(expected: unknown, actual: unknown, where: string): string[] {
  if (isRecord(expected) && isRecord(actual)) {
    return Object.entries(expected).flatMap(([key, value]) => outputDifferences(value, actual[key], `${where}.${key}`));
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((value, index) => outputDifferences(value, actual[index], `${where}[${index}]`));
  }
  return expected === actual ? [] : [`${where}: expected ${shown(expected)}, got ${shown(actual)}`];
}

/** Compares by path. Null in `expected` is any content, and a folder (`name/`) counts only where `expected` lists it. */
function treeDifferences(expected: Record<string, string | null>, actual: Record<string, string>): string[] {
  const wrong = Object.entries(expected).flatMap(([file, content]) => {
    if (!Object.hasOwn(actual, file)) return `${file} is missing`;
    return content === null || content === actual[file] ? [] : `${file} holds ${shown(actual[file])}, not ${shown(content)}`;
  });
  const extra = Object.keys(actual).filter((file) => !Object.hasOwn(expected, file) && !file.endsWith("/"));
  return [...wrong, ...extra.map((file) => `${file} is there`)];
}
