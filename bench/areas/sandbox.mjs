import { spawn } from "node:child_process";
import { once } from "node:events";
import { inTurns, report, scratch, sized, writeSkills } from "../harness.mjs";

/** The same namespaces, with only what `true` needs in order to start. */
const BARE = `--unshare-all --die-with-parent --new-session --cap-drop ALL --clearenv --ro-bind /usr /usr --symlink usr/bin /bin
  --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp -- /usr/bin/true`.split(/\s+/);

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A whole `exec` in a live process: config, profile, sandbox and both audit events. */
export default async function () {
  if (process.platform !== "linux") return console.log("skipped: bubblewrap needs Linux");
  const { openSkillmoat } = await import("../../dist/index.js");
  for (const [label, skills, workspaceAccess, skill, host] of [
    ["default settings", 0, "none"],
    ["50 skills", 50, "none"],
    ["50 skills, writable workspace", 50, "rw"],
    [`${sized(1000)} skills`, sized(1000), "none"],
    ["a skill's private home and layer", 1, "none", "plain"],
    ["the same with a host, and so a new network namespace each time", 1, "none", "plain", "api.invalid"],
  ]) {
    const machine = scratch();
    writeSkills(machine, skills);
    if (skill) machine.write(`home/.skillmoat/skills/${skill}/SKILL.md`, `---\nname: ${skill}\ndescription: Keeps state\n---\n`);
    machine.write("home/.skillmoat/config.json5", JSON.stringify({ agents: { defaults: { sandbox: { workspaceAccess } } } }));
    const moat = await openSkillmoat({ env: machine.env, session: "bench" });
    if (host) await moat.invoke("skills.grant", { name: skill, allowHost: [host] });
    const sandboxed = async () => {
      const result = await moat.invoke("exec", { argv: ["true"], skill });
      if (result.backend !== "bubblewrap" || result.exitCode !== 0) throw new Error(`It did not run: ${JSON.stringify(result)}`);
    };
    const bare = async () => {
      const [code] = await once(spawn("bwrap", BARE, { env: machine.env }), "close");
      if (code !== 0) throw new Error(`bwrap exited ${code}.`);
    };
    await sandboxed();
    const times = await inTurns(101, { sandboxed: () => timed(sandboxed), bare: () => timed(bare) });
    report(`bubblewrap command, ${label}`, times.sandboxed, { floor: times.bare, floorName: "bare bwrap" });
    await moat.close();
  }
}
