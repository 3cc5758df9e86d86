import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { inTurns, node, projectDir, report, scratch, skillmoat } from "../harness.mjs";

const COMMAND = "cat notes.txt | head -5 && ls -l";
const FORMS = [
  (n) => `tool${n}`,
  (n) => `/opt/t${n}/run`,
  (n) => `/opt/t${n}/**/*`,
  (n) => ({ pattern: `t${n}`, argPattern: "^a" }),
];
const rules = (count) => Array.from({ length: count }, (_, n) => FORMS[n % FORMS.length](n));

export default async function () {
  const machine = scratch();
  // Names, paths, globs and argument patterns, with the two that match last.
  const main = { denylist: rules(100), allowlist: [...rules(898), "cat", "/**/bin/l?"] };
  machine.write("home/.skillmoat/approvals.json", JSON.stringify({ version: 1, agents: { main } }));

  const { openSkillmoat } = await import(pathToFileURL(`${projectDir}/dist/index.js`));
  const moat = await openSkillmoat({ env: machine.env, cwd: machine.at("ws") });
  let round = 0;
  // The whole call counts: reading config and rules again, parsing, and finding each program.
  const decide = (inputFor) => async () => {
    const start = performance.now();
    const { decision } = await moat.invoke("approvals.check", inputFor(`file${round++}`));
    const ms = performance.now() - start;
    assert.equal(decision, "allow");
    return ms;
  };
  const live = await inTurns(3000, {
    argv: decide((file) => ({ argv: ["ls", "-l", file] })),
    text: decide((file) => ({ command: `${COMMAND} ${file}` })),
  });
  await moat.close();
  report("policy decision in a live process, 1,000 rules, one program", live.argv);
  report("  shell text with three programs", live.text);

  const check =
    (...args) =>
    () =>
      machine.run(skillmoat("approvals", "check", ...args)).ms;
  const whole = await inTurns(31, {
    floor: () => machine.run(node("-e", "0")).ms,
    argv: check("--", "ls", "-l"),
    text: check("--command", COMMAND),
  });
  const beside = { floor: whole.floor, floorName: "node -e 0" };
  report("approvals check, whole process, 1,000 rules, one program", whole.argv, beside);
  report("  shell text with three programs", whole.text, beside);
}
