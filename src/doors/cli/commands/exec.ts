import { exec, tryOut } from "../../../operations/exec/operations.js";
import type { Flag, ParsedArguments } from "../arguments.js";
import { type Command, operationCommand } from "../command.js";
import { runWithStreams } from "../run-with-streams.js";

const FOLDER_FLAG: Flag = {
  key: "folder",
  type: "list",
  help: "Work on a draft of this folder, starting in the first; repeat it for more",
};

/**
 * Operands before `--` are more hosts only if they all look like hosts. The `--` may instead belong to the child command, as in
 * `try --allow-host a.invalid git checkout -- file`.
 */
function listsHosts({ operands, afterDashes }: ParsedArguments): boolean {
  const looksLikeHost = (word: string): boolean => /^([^/\\\s]*[.:][^/\\\s]*|localhost)$/.test(word);
  return afterDashes.length > 0 && operands.every(looksLikeHost);
}

/** For commands that pass on the child's streams and exit code, and render nothing themselves. */
function childCommand(operation: typeof exec | typeof tryOut, name: string, example: string): Command {
  const command = operationCommand(operation, {
    name,
    example,
    positionals: ["argv"],
    hidden: ["folders"],
    extraFlags: [FOLDER_FLAG],
    render: () => undefined,
  });
  return { ...command, listsHosts, run: (cli, args) => runWithStreams(operation, cli, args) };
}

const KEY_FLAG: Flag = {
  key: "key",
  type: "list",
  help: "VARIABLE=HOST: give the agent a placeholder for this variable of yours, and send the key only to that host",
};

function wrapCommand({ takesGateway: _gateway, ...tried }: Command): Command {
  return {
    ...tried,
    summary: "Run a whole agent in the sandbox on a draft of a folder, and review its changes when it ends",
    flags: [...tried.flags.filter(({ key }) => !["command", "skill", "timeout"].includes(key)), KEY_FLAG],
    run: async (cli, args) => (await import("../wrapped/run.js")).runWrapped(cli, args),
  };
}

export const COMMANDS: Command[] = [
  childCommand(tryOut, "try", "try -- sed -i s/colour/color/g notes.txt"),
  wrapCommand(childCommand(tryOut, "wrap", "wrap -- claude --dangerously-skip-permissions")),
  childCommand(exec, "exec", "exec -- git status"),
];
