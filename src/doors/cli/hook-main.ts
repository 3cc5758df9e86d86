// Where the launcher starts for `skillmoat hook`, past the rest of the command line.
import { serveHook } from "./hook.js";

void serveHook(process.argv.slice(3)).then((exitCode) => process.exit(exitCode));
