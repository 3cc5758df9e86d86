// Runs one area, for run.mjs. It exits by itself, so that scratch folders go and a server left open can't hold up the run.
process.once("SIGTERM", () => process.exit(1));
await (await import(`./areas/${process.argv[2]}.mjs`)).default();
process.exit();
