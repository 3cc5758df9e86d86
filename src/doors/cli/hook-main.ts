// The launcher's entry point for `skillmoat hook`, which skips loading the rest of the CLI.
import { serveHook } from "./hook.js";

void serveHook(process.argv.slice(3)).then((exitCode) => process.exit(exitCode));
