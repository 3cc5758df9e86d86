import { msg } from "../../../core/base/message.js";
import { type Flag, flagName, GLOBAL_FLAGS, leadingWords, usageError } from "../arguments.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";

/** `index.ts` imports this file, so it passes these functions in to avoid a circular import. */
interface CommandIndex {
  findCommand(words: string[]): Promise<Command | undefined>;
  loadAllCommands(): Promise<Command[]>;
}

/** Each script asks `skillmoat complete`, and falls back on file names. No candidate is ever evaluated by the shell. */
const SCRIPTS: Record<string, string> = {
  bash: `_skillmoat() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done < <(skillmoat complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _skillmoat skillmoat`,
  zsh: `_skillmoat() {
  local -a candidates=(\${(f)"$(skillmoat complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a candidates || _files
}
compdef _skillmoat skillmoat`,
  fish: `complete -c skillmoat -a '(skillmoat complete -- (commandline -opc)[2..-1] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

const SKILL_PARAMETERS = ["name", "skill", "skillName"];

async function skillNames(cli: Cli, typedOnly: boolean): Promise<string[]> {
  const { skills } = await cli.invoke((await import("../../../operations/skills/operations.js")).skillsList, {});
  return skills.filter(({ kind }) => kind === "typed" || !typedOnly).map(({ name }) => name);
}

async function candidatesAfter(
  cli: Cli,
  { findCommand, loadAllCommands }: CommandIndex,
  before: string[],
  wantsFlag: boolean,
): Promise<readonly string[]> {
  const names = leadingWords(before).map(({ word }, position) => (position === 0 && word === "skill" ? "skills" : word));
  const found = await findCommand(names);
  const [first, ...others] = names.slice(found?.name.split(" ").length);
  const command = found?.specialise && first !== undefined ? await found.specialise(cli, first) : found;
  const flags: Flag[] = [...(command?.flags ?? []), ...GLOBAL_FLAGS];
  if (wantsFlag) return flags.map(({ key }) => `--${flagName(key)}`);
  const open = flags.find(({ key, type }) => type !== "boolean" && before.at(-1) === `--${flagName(key)}`);
  const parameter = open ?? command?.positionals[first === undefined ? 0 : others.length + 1];
  if (parameter && SKILL_PARAMETERS.includes(parameter.key) && !command?.name.startsWith("secrets"))
    return skillNames(cli, command?.name === "run");
  if (parameter) return parameter.choices ?? [];
  const prefix = names.map((name) => `${name} `).join("");
  return (await loadAllCommands()).flatMap(({ name }) => (name.startsWith(prefix) ? (name.split(" ")[names.length] ?? []) : []));
}

export const completionCommands = (index: CommandIndex): Command[] => [
  {
    name: "completion",
    summary: "Print the script that gives a shell tab completion",
    example: "completion bash > ~/.local/share/bash-completion/completions/skillmoat",
    positionals: [{ key: "shell", type: "string", required: true, help: "", choices: Object.keys(SCRIPTS) }],
    flags: [],
    async run(cli, { shell }) {
      const script = Object.entries(SCRIPTS).find(([name]) => name === shell)?.[1];
      if (script === undefined)
        throw usageError(
          msg`There is no completion for "${String(shell)}".`,
          msg`The shells are ${Object.keys(SCRIPTS).join(", ")}.`,
        );
      if (cli.json) cli.printJson({ script });
      else process.stdout.write(`${script}\n`);
      return 0;
    },
  },
  {
    name: "complete",
    summary: "Print what could finish the last word; the completion scripts call it",
    example: "complete -- skills in",
    positionals: [{ key: "words", type: "list", required: false, help: "The command line so far" }],
    flags: [],
    async run(cli, args) {
      const words = (args.words ?? []) as string[];
      const partial = words.at(-1) ?? "";
      const all = await candidatesAfter(cli, index, words.slice(0, -1), partial.startsWith("-"));
      // A shell puts a candidate on the command line as it is, so one that would need quoting is not offered.
      const candidates = [...new Set(all)].filter((word) => word.startsWith(partial) && /^[\p{L}\p{N}_.-]+$/u.test(word));
      if (cli.json) cli.printJson({ candidates });
      else process.stdout.write(candidates.map((word) => `${word}\n`).join(""));
      return 0;
    },
  },
];
