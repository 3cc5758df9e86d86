import { decodeText } from "../../../core/base/decode-text.js";
import { invalid } from "../../../core/base/errors.js";
import { english, joined, type Message, type MessageValue, msg } from "../../../core/base/message.js";
import { MAX_SECRET_LENGTH } from "../../../guard/secrets/stored.js";
import { secretsList, secretsSet, secretsUnset, skillsGrant } from "../../../operations/secrets/operations.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import { isTerminal, readStdin } from "../stdio.js";
import { localTime } from "../views/local-time.js";

/** A secret is never taken as an argument, which shell history and `ps` would show. */
async function readSecret(name: string, cli: Cli): Promise<string> {
  const text = msg`Secret for ${name} (not shown):`;
  const typed = isTerminal("stdin")
    ? await cli.caller.interaction.ask?.({ message: english(text), text, secret: true })
    : decodeText(await readStdin(MAX_SECRET_LENGTH), "Standard input").text;
  if (typed?.trim()) return typed.trim();
  throw invalid(
    "no_secret",
    "No secret was given.",
    msg`Type it at the prompt, or pipe it in: skillmoat secrets set ${name} < key.txt`,
  );
}

function describeGrant({ network, hosts = [], variables }: { network: boolean; hosts?: string[]; variables: string[] }): Message {
  const given: MessageValue[] = [...hosts, ...variables];
  if (network) given.unshift(msg`the network`);
  return given.length > 0 ? joined(given) : msg`nothing, as it asks for nothing`;
}

const setCommand = operationCommand(secretsSet, {
  example: "secrets set github --env GH_TOKEN --allow-host api.github.com",
  positionals: ["name"],
  hidden: ["value"],
  prepare: async (args, cli) => ({ ...args, value: await readSecret(String(args.name), cli) }),
  render({ id, skill, variable = "", hosts, placeholder }, screen) {
    if (skill === undefined) return screen.line(msg`Stored ${id}. Refer to it as an apiKey with {source: "store", id: "${id}"}.`);
    if (hosts !== undefined) {
      const list = hosts.join(", ");
      if (placeholder) screen.line(msg`Stored. In the sandbox, ${variable} is a placeholder. The key goes only to ${list}.`);
      else screen.line(msg`Stored. In the sandbox, ${variable} is the key itself, and ${skill} can reach ${list}.`);
      return screen.line(msg`On the host there is no proxy: a command that may run there for ${skill} gets the key itself.`);
    }
    screen.line(msg`Stored. Commands run for ${skill} on the host get it as ${variable}.`);
    screen.line(msg`For the sandbox too: `, screen.command("skills", "grant", skill));
    screen.line(msg`To keep the key from the skill itself, store it again with --allow-host HOST.`);
  },
});

const grantCommand = operationCommand(skillsGrant, {
  example: "skills grant github --allow-host api.github.com",
  positionals: ["name"],
  render(result, screen, { input }) {
    if (result.path === undefined) return screen.line(msg`${result.name} has no grant now.`);
    const skill = `${result.name} (${screen.path(result.path)})`;
    if (input.hostOnly) return screen.line(msg`${skill} may have its key and auto-allow on the host.`);
    screen.line(msg`In the sandbox, ${skill} now gets ${describeGrant(result)}.`);
    if (result.network) screen.line(msg`That is the whole network, this machine included. --allow-host HOST narrows it.`);
    screen.line(msg`To take it back: `, screen.command("skills", "grant", result.name, "--revoke"));
  },
});

export const COMMANDS: Command[] = [
  { ...setCommand, readsSecret: true },
  operationCommand(secretsList, {
    example: "secrets list",
    render({ secrets, grants, hosts, keys }, screen) {
      const rows = secrets.map(({ id, updatedAt, usedBy }) => [id, localTime(updatedAt), usedBy.join(", ") || "-"]);
      if (rows.length === 0) screen.line(msg`No secret is stored.`);
      else screen.table(rows, { header: ["ID", "UPDATED", "KEY OF"] });
      if (keys.length > 0) {
        screen.line();
        const limits = keys.map((key) => [
          key.skill,
          key.variable,
          key.placeholder ? key.hosts.join(", ") : msg`anywhere it can reach`,
        ]);
        screen.table(limits, { header: ["SKILL", "KEY", "GOES TO"], keepWhole: true });
      }
      if (hosts.length > 0) {
        screen.line();
        const allowed = hosts.map(({ skill, agent, host }) => [skill ?? msg`agent ${agent ?? ""}`, host]);
        screen.table(allowed, { header: ["FOR", "HOST"], keepWhole: true });
      }
      if (grants.length === 0) return;
      screen.line();
      const hostsOf = (name: string): string[] => hosts.flatMap(({ skill, host }) => (skill === name ? [host] : []));
      const granted = grants.map((grant) => [
        grant.skill,
        describeGrant({ ...grant, hosts: hostsOf(grant.skill) }),
        screen.path(grant.folder),
      ]);
      screen.table(granted, { header: ["GRANT", "IN THE SANDBOX", "FOLDER"], keepWhole: true });
    },
  }),
  operationCommand(secretsUnset, {
    example: "secrets unset github",
    positionals: ["name"],
    render: ({ id, removed }, screen) => screen.line(removed ? msg`Deleted ${id}.` : msg`${id} was not stored.`),
  }),
  // For `skills grant`, extra words can only be hosts. `secrets set` can't assume that, since one might be the secret.
  { ...grantCommand, listsHosts: ({ operands }) => operands.length > 1 },
];
