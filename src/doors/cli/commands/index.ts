import type { Command } from "../command.js";

interface CommandGroup {
  /** The leading words of its commands. */
  prefixes: string[];
  load(): Promise<{ COMMANDS: Command[] }>;
}

/** In the order that help lists them. Only the group of the command that runs is loaded. */
const GROUPS: CommandGroup[] = [
  // One entry per file of commands.
  { prefixes: ["run", "apply", "undo", "runs"], load: () => import("./runs.js") },
  { prefixes: ["try", "wrap", "exec"], load: () => import("./exec.js") },
  { prefixes: ["review", "permissions"], load: () => import("./review.js") },
  { prefixes: ["approvals"], load: () => import("./approvals.js") },
  { prefixes: ["audit"], load: () => import("./audit.js") },
  {
    prefixes: ["list", "info", "check", "prompt", "read", "link", "enable", "disable"].map((word) => `skills ${word}`),
    load: () => import("./skills.js"),
  },
  {
    prefixes: [
      "scan",
      ...["search", "install", "update", "sync", "uninstall", "rollback", "deps", "verify", "waive"].map(
        (word) => `skills ${word}`,
      ),
    ],
    load: () => import("./install.js"),
  },
  { prefixes: ["skills add", "skills remove", "skills outdated"], load: () => import("./packages.js") },
  { prefixes: ["skills match"], load: () => import("./search.js") },
  { prefixes: ["mcp"], load: () => import("./mcp.js") },
  { prefixes: ["connect", "hook"], load: () => import("./connect.js") },
  { prefixes: ["sessions"], load: () => import("./sessions.js") },
  { prefixes: ["gateway", "agents"], load: () => import("./gateway.js") },
  { prefixes: ["node", "nodes"], load: () => import("./nodes.js") },
  { prefixes: ["hub", "skills publish", "skills pin-key"], load: () => import("./hub.js") },
  { prefixes: ["sandbox"], load: () => import("./sandbox.js") },
  { prefixes: ["secrets", "skills grant"], load: () => import("./secrets.js") },
  { prefixes: ["doctor"], load: () => import("./doctor.js") },
  { prefixes: ["skills new", "skills lint", "skills test"], load: () => import("./authoring.js") },
  { prefixes: ["skills workshop"], load: () => import("./workshop.js") },
  { prefixes: ["agent"], load: () => import("./agent.js") },
  { prefixes: ["config", "trust"], load: () => import("./config.js") },
  { prefixes: ["completion", "complete"], load: () => import("./completion.js") },
];

function startsWith(words: string[], name: string): boolean {
  return name.split(" ").every((word, index) => words[index] === word);
}

/** The command with the longest name that `words` start with. */
export async function findCommand(words: string[]): Promise<Command | undefined> {
  const groups = GROUPS.filter(({ prefixes }) => prefixes.some((prefix) => startsWith(words, prefix)));
  const matches = (await loadCommands(groups)).filter(({ name }) => startsWith(words, name));
  return matches.sort((a, b) => b.name.length - a.name.length)[0];
}

export function loadAllCommands(): Promise<Command[]> {
  return loadCommands(GROUPS);
}

async function loadCommands(groups: CommandGroup[]): Promise<Command[]> {
  return (await Promise.all(groups.map((group) => group.load()))).flatMap(({ COMMANDS }) => COMMANDS);
}
