// `npm run bench [-- NAME…]` runs every benchmark in areas/, or the named ones. docs/performance.md has the method.
import fs from "node:fs";
import os from "node:os";

const areas = fs.readdirSync(new URL("areas", import.meta.url)).map((file) => file.replace(/\.mjs$/, ""));
const named = process.argv.slice(2);
const unknown = named.find((name) => !areas.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". They are: ${areas.join(", ")}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${os.availableParallelism()} cores (${os.cpus()[0]?.model}), load ${os.loadavg()[0].toFixed(1)}`,
);
for (const area of named.length > 0 ? named : areas) {
  console.log(`\n# ${area}`);
  await (await import(`./areas/${area}.mjs`)).default();
}
