// `npm start -- ARGS`: sets the checkout up, then runs the command in the folder where npm was called.
import "./set-up.mjs";

process.chdir(process.env.INIT_CWD ?? ".");
process.env.SKILLMOAT_LAUNCHER = "npm start --";
await import("../dist/cli.cjs");
