import type { Command } from "../command.js";

interface CommandGroup {
  /** The first words of its commands. */
  firstWords: string[];
  load(): Promise<{ COMMANDS: Command[] }>;
}

/** In the order that help lists them. To start fast, a command loads only groups that share its first word. */
const GROUPS: CommandGroup[] = [
  // One entry per file of commands.
  { firstWords: ["run", "apply", "undo", "runs"], load: () => import("./runs.js") },
  { firstWords: ["try", "wrap", "exec"], load: () => import("./exec.js") },
  { firstWords: ["review", "permissions"], load: () => import("./review.js") },
  { firstWords: ["approvals"], load: () => import("./approvals.js") },
  { firstWords: ["audit"], load: () => import("./audit.js") },
  { firstWords: ["skills"], load: () => import("./skills.js") },
  { firstWords: ["scan", "skills"], load: () => import("./install.js") },
  { firstWords: ["skills"], load: () => import("./packages.js") },
  { firstWords: ["skills"], load: () => import("./search.js") },
  { firstWords: ["mcp"], load: () => import("./mcp.js") },
  { firstWords: ["connect", "hook"], load: () => import("./connect.js") },
  { firstWords: ["sessions"], load: () => import("./sessions.js") },
  { firstWords: ["gateway", "agents"], load: () => import("./gateway.js") },
  { firstWords: ["node", "nodes"], load: () => import("./nodes.js") },
  { firstWords: ["hub", "skills"], load: () => import("./hub.js") },
  { firstWords: ["sandbox"], load: () => import("./sandbox.js") },
  { firstWords: ["secrets", "skills"], load: () => import("./secrets.js") },
  { firstWords: ["doctor"], load: () => import("./doctor.js") },
  { firstWords: ["skills"], load: () => import("./authoring.js") },
  { firstWords: ["skills"], load: () => import("./workshop.js") },
  { firstWords: ["agent"], load: () => import("./agent.js") },
  { firstWords: ["config", "trust"], load: () => import("./config.js") },
  { firstWords: ["completion", "complete"], load: loadCompletion },
];

async function loadCompletion(): Promise<{ COMMANDS: Command[] }> {
  const { completionCommands } = await import("./completion.js");
  return { COMMANDS: completionCommands({ findCommand, loadAllCommands }) };
}

function startsWith(words: string[], name: string): boolean {
  return name.split(" ").every((word, index) => words[index] === word);
}

/** The command with the longest name that `words` start with. A command and its subcommands must be in one group. */
export async function findCommand(words: string[]): Promise<Command | undefined> {
  for (const group of GROUPS.filter(({ firstWords }) => firstWords.includes(words[0] ?? ""))) {
    const { COMMANDS } = await group.load();
    const matches = COMMANDS.filter(({ name }) => startsWith(words, name));
    if (matches.length > 0) return matches.sort((a, b) => b.name.length - a.name.length)[0];
  }
  return undefined;
}

export async function loadAllCommands(): Promise<Command[]> {
  const groups = await Promise.all(GROUPS.map((group) => group.load()));
  return groups.flatMap(({ COMMANDS }) => COMMANDS);
}
