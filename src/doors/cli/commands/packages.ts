// `skills add`, `remove` and `outdated`: the names and habits that people bring from other package managers.
import { refusal } from "../../../core/base/errors.js";
import { msg, quantity } from "../../../core/base/message.js";
import { resolveUserPath, statOf } from "../../../core/base/paths.js";
import { skillsInstall, skillsInstalled, skillsOutdated, skillsUninstall } from "../../../operations/install/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { usageError } from "../arguments.js";
import { type Cli, canAsk } from "../cli.js";
import { type Arguments, type Command, EXIT_CODES, operationCommand } from "../command.js";
import type { Screen } from "../screen.js";
import { showInstallResults, showRemoved } from "../views/installs.js";

const SHORT_FLAGS: Record<string, string> = { global: "g", yes: "y", skill: "s" };

function withShortFlags(command: Command): Command {
  const flags = command.flags.map((flag) => (SHORT_FLAGS[flag.key] ? { ...flag, short: SHORT_FLAGS[flag.key] as string } : flag));
  return { ...command, flags };
}

/** `OWNER/REPO` is a GitHub repository, unless there is such a folder. A registry's owner is written with an `@`. */
function withRepository(args: Arguments, { machine }: Cli): Arguments {
  const source = String(args.source);
  const isRepository = /^[a-z\d][a-z\d-]*\/[\w.-]+([@#].+)?$/i.test(source) && !/\.(zip|skill|tar|tgz|gz|bz2)$/i.test(source);
  const isHere = statOf(resolveUserPath(source, machine.homeDir, machine.cwd)) !== undefined;
  return isRepository && !isHere && args.registry === undefined ? { ...args, source: `git:${source}` } : args;
}

async function pickInstalled(cli: Cli, global: boolean): Promise<string[]> {
  const skills = canAsk(cli) ? (await cli.invoke(skillsInstalled, { global })).skills : [];
  if (skills.length === 0) throw usageError("Name the skill to remove.", "`skillmoat skills list` shows them all.");
  const options = skills.map(({ name, source }) => ({ value: name, hint: source }));
  const picked = await cli.caller.interaction.pick?.({ text: msg`Which skills should be removed?`, options });
  if (picked === undefined) throw refusal("declined", "Nothing was removed.", "Run the command again to be asked anew.");
  return picked;
}

/** With `--json`, the first skill's fields are repeated at the top level, as `skills uninstall` prints them. */
async function remove(cli: Cli, args: Arguments): Promise<number> {
  const global = args.global === true;
  const names = (args.name as string[] | undefined) ?? (await pickInstalled(cli, global));
  const skills: ResultOf<typeof skillsUninstall>[] = [];
  for (const name of new Set(names)) {
    const removed = await cli.invoke(skillsUninstall, { name, global });
    skills.push(removed);
    // Report each removal at once, since a later name may fail.
    if (!cli.json) showRemoved(removed, await cli.screen(), cli);
  }
  if (cli.json) cli.printJson({ ...skills[0], skills });
  return EXIT_CODES.done;
}

function showOutdated({ skills, checked, errors }: ResultOf<typeof skillsOutdated>, screen: Screen, cli: Cli): void {
  const rows = skills.map(({ name, installed, latest, pinned }) => [
    name,
    installed,
    pinned ? msg`${latest} (pinned)` : ({ text: latest, style: "green" } as const),
  ]);
  if (rows.length > 0) screen.table(rows, { header: ["SKILL", "INSTALLED", "LATEST"] });
  for (const { name, error } of errors)
    screen.line({ text: msg`not checked `, style: "red" }, `${name}: `, error.texts?.message ?? error.message);
  const [only, second] = skills;
  if (only !== undefined) {
    const which = second === undefined ? only.name : "--all";
    screen.line(msg`To see the changes and update: `, screen.command("skills", "update", which, ...cli.globalWords));
  } else if (checked === 0) screen.line(msg`No installed skill is recorded here.`);
  else if (checked > errors.length) screen.line(msg`Up to date: ${quantity(checked - errors.length, "skill")}.`);
}

export const COMMANDS: Command[] = [
  withShortFlags({
    ...operationCommand(skillsInstall, {
      name: "skills add",
      example: "skills add anthropics/skills --skill pdf",
      positionals: ["source"],
      prepare: withRepository,
      render: showInstallResults,
    }),
    summary: "Scan and install skills from GitHub, a registry, a folder or an archive",
  }),
  withShortFlags({
    ...operationCommand(skillsUninstall, {
      name: "skills remove",
      example: "skills remove pdf docx",
      hidden: ["name"],
      render: () => undefined,
    }),
    summary: "Remove installed skills, keeping them for rollback",
    positionals: [{ key: "name", type: "list", required: false, help: "Their names (default: pick from a list)" }],
    run: remove,
  }),
  withShortFlags(
    operationCommand(skillsOutdated, {
      example: "skills outdated",
      render: (result, screen, { cli }) => showOutdated(result, screen, cli),
    }),
  ),
];
