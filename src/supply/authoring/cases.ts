import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { invalid } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import { containedPath, readText } from "../../core/base/read-file.js";
import { describeIssue } from "../../core/base/schema-issue.js";
import { parseYaml } from "../../skills/format/yaml.js";
import { safeRelativePath } from "../bundle/read-archive.js";

const MAX_FILE_BYTES = 1_000_000;
const MAX_CASES = 500;

const Text = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const FileName = v.pipe(
  v.string(),
  v.check((name) => Boolean(safeRelativePath(name)), "must be a path inside the test's folder"),
);

/** A list of paths, or a map from path to content. A path that ends in `/` is a folder. Null is any content. */
const Tree = v.union([
  v.pipe(
    v.array(FileName),
    v.transform((names) => Object.fromEntries(names.map((name) => [name, null]))),
  ),
  v.record(FileName, v.nullable(Text)),
]);

const Case = v.strictObject({
  name: Text,
  files: v.nullish(Tree, {}),
  inputs: v.nullish(v.record(v.string(), v.unknown()), {}),
  apply: v.optional(v.boolean()),
  idempotent: v.optional(v.boolean(), false),
  expect: v.optional(
    v.strictObject({ output: v.optional(v.unknown()), tree: v.optional(Tree), error: v.optional(v.string()) }),
    {},
  ),
});

const Queries = v.nullish(v.pipe(v.array(Text), v.maxLength(MAX_CASES)), []);

const CaseFile = v.strictObject({
  cases: v.nullish(v.pipe(v.array(Case), v.maxLength(MAX_CASES)), []),
  requests: v.nullish(
    v.strictObject({
      finds: Queries,
      misses: Queries,
      top: v.nullish(
        v.pipe(v.union([v.number(), v.pipe(v.string(), v.digits(), v.transform(Number))]), v.integer(), v.minValue(1)),
        1,
      ),
    }),
    {},
  ),
});

export type TestCase = v.InferOutput<typeof Case>;
export type CaseFile = v.InferOutput<typeof CaseFile>;

export interface CaseResult {
  name: string;
  ok: boolean;
  failures: string[];
  /** For a request: the skill's rank among all, or null where it does not match at all. */
  rank?: number | null;
  beatenBy?: string[];
}

export function isCaseFile(name: string): boolean {
  return /(^|\.)cases\.ya?ml$/i.test(name);
}

/** Whether a skill's file is a test for another runner, such as pytest, `node --test` or bats. */
export function isOtherTest(file: string): boolean {
  const isTestName = /(?:^|\/)(?:test[_-][^/]*|[^/]*[._-](?:test|spec))\.(?:py|[cm]?[jt]s|sh|rb)$|\.bats$/i.test(file);
  return isTestName && !/(?:^|\/)(?:node_modules|site-packages|\.[^/]+)\//.test(file);
}

/** The files `tests/cases.yml` and `tests/*.cases.yml` of a skill. */
export function readCaseFiles(baseDir: string): CaseFile[] {
  const folder = path.join(baseDir, "tests");
  const names = statOf(folder)?.isDirectory() ? fs.readdirSync(folder).filter(isCaseFile) : [];
  return names.sort().map((name) => {
    const fail = (complaint: string): Error =>
      invalid("invalid_cases", `${path.join(folder, name)}: ${complaint}.`, "docs/writing-skills.md describes the format.");
    const reading = parseYaml(readText(containedPath(baseDir, path.join("tests", name)), MAX_FILE_BYTES));
    if ("fault" in reading) throw fail(`line ${reading.line}: ${reading.fault}`);
    const checked = v.safeParse(CaseFile, reading.value ?? {}, { abortEarly: true });
    if (checked.success) return checked.output;
    const { key, complaint } = describeIssue(checked.issues[0]);
    throw fail(`${key || "it"} ${complaint}`);
  });
}
