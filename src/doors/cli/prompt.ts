import readline from "node:readline";
import { Writable } from "node:stream";
import type { Text } from "../../core/base/message.js";
import type { Question } from "../../core/context/context.js";

function readLine(label: string, secret: boolean): Promise<string | undefined> {
  const output = secret ? new Writable({ write: (_chunk, _encoding, done): void => done() }) : process.stderr;
  const reader = readline.createInterface({ input: process.stdin, output, terminal: true });
  // Prompt for a secret only now that the terminal's echo is off.
  if (secret) process.stderr.write(label);
  return new Promise((resolve) => {
    let answer: string | undefined;
    reader.on("SIGINT", () => reader.close());
    reader.on("close", () => {
      if (secret || answer === undefined) process.stderr.write("\n");
      resolve(answer);
    });
    reader.question(label, (line) => {
      answer = line;
      reader.close();
    });
  });
}

/** Asks on the terminal. A choice is picked by its number or a unique prefix; Enter alone, Ctrl-C and Ctrl-D are no answer. */
export async function askOnTerminal(question: Question, show: (text: Text) => string): Promise<string | undefined> {
  const { choices, secret = false } = question;
  const message = show(question.text ?? question.message);
  if (choices === undefined) return readLine(`${message} `, secret);
  process.stderr.write(`${message}\n`);
  const label = `${choices.map((choice, index) => `[${index + 1}] ${show(choice)}`).join("  ")} > `;
  for (;;) {
    const typed = (await readLine(label, false))?.normalize("NFKC").trim().toLowerCase();
    if (!typed) return undefined;
    const isMeant = (choice: string, index: number): boolean =>
      typed === `${index + 1}` || [choice, show(choice)].some((name) => name.toLowerCase().startsWith(typed));
    const matches = choices.filter(isMeant);
    if (matches.length === 1) return matches[0];
  }
}
