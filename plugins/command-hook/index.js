// An agent host's command hook on Windows, which has no `timeout` or `grep` to turn a hang or a crash of the guard into a
// refusal.
import { text } from "node:stream/consumers";
import { callHook } from "./call-hook.js";

/** The exit code that every agent host takes as a refusal. */
const BLOCKS = 2;

/** Escapes non-ASCII text, which Windows PowerShell would read and write in the console's code page. */
function asAscii(json) {
  return json.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

try {
  const answer = await callHook(JSON.parse(await text(process.stdin)));
  console.log(asAscii(JSON.stringify(answer)));
} catch (error) {
  console.error(error.message);
  process.exitCode = BLOCKS;
}
