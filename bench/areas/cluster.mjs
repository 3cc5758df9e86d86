// Commands in pods, on the one-node cluster of tests/kubernetes/cluster.sh, which shares this machine's cores.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { build } from "rolldown";
import { cliFile, IS_SMOKE_TEST, inTurns, median, projectDir, report, scratch, skillmoat } from "../harness.mjs";

const SESSIONS = IS_SMOKE_TEST ? 3 : 20;
const COMMANDS_PER_SESSION = 10;
const ROUNDS = 31;
const TOKEN = "a-token-for-the-benchmark-0123456789";
const BUSYBOX_IMAGE = "localhost/moat:test";

/** Gives the name of an image with Node, made as the tests make it. */
async function importNodeImage(machine) {
  const input = ["cluster", "images"].map((name) => path.join(projectDir, `tests/support/${name}.ts`));
  const withoutVitest = {
    name: "without-vitest",
    resolveId: (id) => (id === "vitest" ? { id, external: true, moduleSideEffects: false } : null),
  };
  await build({
    input,
    platform: "node",
    plugins: [withoutVitest],
    output: { dir: machine.at("support"), entryFileNames: "[name].mjs", chunkFileNames: "[hash].mjs" },
  });
  const { importImage } = await import(machine.at("support/cluster.mjs"));
  const { TOOLS_IMAGE, toolsRootFs } = await import(machine.at("support/images.mjs"));
  importImage(TOOLS_IMAGE, toolsRootFs);
  return TOOLS_IMAGE;
}

async function withGateway(sandbox, measure) {
  const machine = scratch();
  Object.assign(machine.env, { KUBECONFIG: process.env.KUBECONFIG, KUBECACHEDIR: machine.at("kubectl"), PATH: process.env.PATH });
  const config = { agents: { defaults: { sandbox: { mode: "all", backend: "kubernetes", ...sandbox } } } };
  machine.write("home/.skillmoat/config.json5", JSON.stringify(config));
  const env = { ...machine.env, SKILLMOAT_GATEWAY_TOKEN: TOKEN };
  const child = spawn(process.execPath, [cliFile, "gateway", "--json", "--port", "0"], { cwd: machine.root, env });
  try {
    const { url } = JSON.parse(await once(child.stdout, "data"));
    const headers = { authorization: `Bearer ${TOKEN}` };
    const exec = async (command, session = "bench") => {
      const start = performance.now();
      const response = await fetch(`${url}/api/v1/exec?session=${session}`, {
        method: "POST",
        headers,
        body: JSON.stringify({ command }),
      });
      const result = await response.json();
      if (result.exitCode !== 0) throw new Error(JSON.stringify(result));
      return performance.now() - start;
    };
    const gauge = async (name) => {
      const metrics = await (await fetch(`${url}/metrics`, { headers })).text();
      return Number(new RegExp(`^${name} (.*)`, "m").exec(metrics)[1]);
    };
    await measure({ machine, exec, gauge });
  } finally {
    child.kill("SIGKILL");
    // It waits, so that their ending does not slow the next measurement.
    machine.run(["kubectl", "delete", "pods", "--all"]);
  }
}

async function warmCommands(kind, { machine, exec }) {
  await exec("id");
  machine.run(skillmoat("sandbox", "recreate", "--all"));
  report(`${kind}, a command that starts its pod`, await exec("id"));
  const byAge = machine.run(["kubectl", "get", "pods", "--sort-by=.metadata.creationTimestamp", "--output", "name"]).stdout;
  const pod = byAge.trim().split("\n").at(-1);
  const times = await inTurns(ROUNDS, {
    floor: () => machine.run(["kubectl", "exec", pod, "--container", "sandbox", "--", "/bin/sh", "-c", "id"]).ms,
    gateway: () => exec("id"),
    writing: () => exec("id >>log"),
    cli: () => machine.run(skillmoat("exec", "--command", "id")).ms,
  });
  const beside = { floor: times.floor, floorName: "kubectl exec" };
  report(`${kind}, a warm command through the gateway`, times.gateway, beside);
  report(`${kind}, the same when it changes a file`, times.writing, beside);
  report(`${kind}, a warm command from the CLI`, times.cli, beside);
}

/** The memory of the sandboxes' processes and their containerd shims, with shared pages divided among them. */
function podMegabytes() {
  let kilobytes = 0;
  for (const pid of fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const isPods = ["cgroup", "cmdline"].some((name) =>
        /kubepods|k8s\.io/.test(fs.readFileSync(`/proc/${pid}/${name}`, "utf8")),
      );
      if (isPods) kilobytes += Number(/^Pss: +(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
    } catch {
      // It ended meanwhile.
    }
  }
  return kilobytes / 1000;
}

async function manySessions(work, { exec, gauge }) {
  const sessions = Array.from({ length: SESSIONS }, (_, index) => `s${index}`);
  const errors = [];
  const attempt = (command, session) => exec(command, session).catch((error) => void errors.push(error));
  const coldStart = performance.now();
  await Promise.all(sessions.map((session) => attempt(`echo 0 >${session}`, session)));
  report(`${work}, all first commands`, performance.now() - coldStart);

  const times = [];
  const cpuBefore = await gauge("process_cpu_seconds_total");
  const start = performance.now();
  const runSession = async (session) => {
    for (let count = 0; count < COMMANDS_PER_SESSION; count++) {
      times.push(await attempt(`[ "$(cat ${session})" = ${count} ] && echo ${count + 1} >${session}`, session));
    }
  };
  await Promise.all(sessions.map(runSession));
  const seconds = (performance.now() - start) / 1000;
  report(`${work}, failed commands`, errors.length, { unit: `of ${times.length + SESSIONS}`, note: errors[0]?.message });
  report(`${work}, median warm command`, median(times), { note: `${(times.length / seconds).toFixed(1)} commands/s` });
  report(
    `${work}, the gateway's CPU time for each`,
    (((await gauge("process_cpu_seconds_total")) - cpuBefore) * 1000) / times.length,
  );
  report(`${work}, the gateway's memory`, (await gauge("process_resident_memory_bytes")) / 1e6, { unit: "MB" });
  report(`${work}, the pods' memory`, podMegabytes(), { unit: "MB" });
}

export default async function () {
  if (process.env.SKILLMOAT_TEST_CLUSTER === undefined) {
    console.log("  not timed: it needs root, and K8S_BIN as .ci/cluster sets it");
    return;
  }
  const image = await importNodeImage(scratch());
  await withGateway({ docker: { image: BUSYBOX_IMAGE } }, (gateway) => warmCommands("BusyBox", gateway));
  await withGateway({ docker: { image } }, (gateway) => warmCommands("An image with Node", gateway));
  await withGateway({ scope: "session", docker: { image } }, (gateway) =>
    manySessions(`${SESSIONS} sessions in their own pods`, gateway),
  );
  await withGateway({ docker: { image } }, (gateway) => manySessions(`${SESSIONS} sessions in one pod`, gateway));
}
