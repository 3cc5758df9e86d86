import type { ChatOptions } from "../chat.js";
import type { Command } from "../command.js";

export const COMMANDS: Command[] = [
  {
    name: "agent",
    summary: "Chat with a model that uses your skills, or send it one message",
    example: 'agent -m "tidy my downloads" --base-url http://127.0.0.1:11434/v1 --model qwen3',
    positionals: [],
    flags: [
      { key: "message", short: "m", type: "string", help: "Answer this and exit; without it, a chat" },
      { key: "baseUrl", type: "string", help: "The model server (default: model.baseUrl)" },
      { key: "model", type: "string", help: "The model's name (default: model.name)" },
      { key: "provider", type: "string", choices: ["openai", "anthropic"], help: "The server's wire format" },
      { key: "maxSteps", type: "number", help: "Requests to the model for one message (default: model.maxSteps, else 25)" },
      { key: "new", type: "boolean", help: "Forget the session's conversation first" },
    ],
    run: async (cli, args) => (await import("../chat.js")).chat(cli, args as ChatOptions),
  },
];
