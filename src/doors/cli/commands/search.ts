import { decodeText } from "../../../core/base/decode-text.js";
import { invalid } from "../../../core/base/errors.js";
import { msg } from "../../../core/base/message.js";
import { resolveUserPath } from "../../../core/base/paths.js";
import { readText } from "../../../core/base/read-file.js";
import { isRecord } from "../../../core/base/records.js";
import type { ResultOf } from "../../../operations/operation.js";
import { skillsMatch, skillsMatchBatch } from "../../../operations/search/operations.js";
import { usageError } from "../arguments.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import type { Screen } from "../screen.js";
import { readStdin } from "../stdio.js";

const MAX_BATCH_BYTES = 64 * 1024 * 1024;
const EXAMPLE = 'skills match "tidy my downloads"';

function showMatches(matches: ResultOf<typeof skillsMatch>["matches"], screen: Screen): void {
  if (matches.length === 0) screen.line(msg`No skill matches.`);
  else
    screen.table(
      matches.map(({ name, score, description }) => [name, score.toFixed(2), description.replace(/\s+/g, " ")]),
      { header: ["SKILL", "SCORE", "DESCRIPTION"] },
    );
}

function parsedLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

async function readQueries(file: string, { machine }: Cli): Promise<string[]> {
  const text =
    file === "-"
      ? decodeText(await readStdin(MAX_BATCH_BYTES), "Standard input").text
      : readText(resolveUserPath(file, machine.homeDir, machine.cwd), MAX_BATCH_BYTES);
  return text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const entry = parsedLine(line);
    if (isRecord(entry) && typeof entry.query === "string") return entry.query;
    throw invalid(
      "invalid_batch",
      msg`Line ${index + 1} of ${file} is not a JSON object with a "query" text.`,
      'Write one to a line: {"query": "tidy my downloads"}',
    );
  });
}

const one = operationCommand(skillsMatch, {
  example: EXAMPLE,
  positionals: ["query"],
  render: ({ matches }, screen) => showMatches(matches, screen),
});

const many = operationCommand(skillsMatchBatch, {
  name: "skills match",
  example: "skills match --batch queries.jsonl",
  render({ results }, screen) {
    for (const { query, matches } of results) {
      screen.line({ text: query, style: "bold" });
      showMatches(matches, screen);
      screen.line();
    }
  },
});

export const COMMANDS: Command[] = [
  {
    ...one,
    positionals: one.positionals.map((parameter) => ({ ...parameter, type: "list", required: false })),
    flags: [
      ...one.flags,
      { key: "batch", type: "string", help: 'A file of JSON lines {"query": …} (- for standard input), in place of QUERY' },
    ],
    async run(cli, { query, batch, ...options }): Promise<number> {
      if (Array.isArray(query) === (typeof batch === "string")) {
        throw usageError("skills match needs either QUERY or --batch FILE.", msg`For example: skillmoat ${EXAMPLE}`);
      }
      return Array.isArray(query)
        ? one.run(cli, { ...options, query: query.join(" ") })
        : many.run(cli, { ...options, queries: await readQueries(`${batch}`, cli) });
    },
  },
];
