import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { describe, expect, it, onTestFinished } from "vitest";
import { KEY, networkWorld } from "../network/servers.js";
import { kubectl } from "../support/cluster.js";
import { TEST_IMAGE } from "../support/engines.js";
import { projectDir } from "../support/world.js";
import { PATIENTLY, podWorld } from "./world.js";

const apply = (world, object) =>
  kubectl(["--namespace", world.cluster.namespace, "apply", "--filename", "-"], JSON.stringify(object));

describe("a pod", () => {
  it("is kept warm, is restricted, and holds neither the command nor its variables in its spec", async () => {
    const sandbox = { docker: { env: { COLOUR: "vermilion" }, cpus: 0.5, memory: "256m" } };
    const world = await podWorld({ sandbox });
    const script = "id -u; grep CapEff /proc/self/status; ls /var/run/secrets /storage; touch /.skillmoat/x; echo $COLOUR";
    expect(world.sh(script).stdout).toMatch(/^[1-9]\d+\nCapEff:\s+0+\nvermilion\n$/);
    const [pod] = world.cluster.pods();
    expect(world.sh("echo again")).toMatchObject({ status: "ran", backend: "kubernetes", stdout: "again\n" });
    expect(world.cluster.containers()).toEqual([pod.metadata.name]);

    // The namespace enforces the restricted standard, so the pod's existence shows the rest.
    expect(() => world.cluster.call("run", "plain", `--image=${TEST_IMAGE}`)).toThrow(/violates PodSecurity "restricted/);
    expect(pod.spec).toMatchObject({ automountServiceAccountToken: false, activeDeadlineSeconds: expect.any(Number) });
    expect(pod.spec.volumes.every((volume) => volume.emptyDir)).toBe(true);
    expect(pod.spec.containers[0].resources.limits).toEqual({ cpu: "500m", memory: "268435456" });
    expect(JSON.stringify(pod)).not.toMatch(/vermilion|CapEff/);
    const { spec } = JSON.parse(world.cluster.call("get", "networkpolicy", "skillmoat-deny-all", "--output", "json"));
    expect(spec).toEqual({ podSelector: { matchLabels: pod.metadata.labels }, policyTypes: ["Ingress", "Egress"] });
  });

  it("is recorded in the format of its fixture", async () => {
    const world = await podWorld();
    world.sh("true");
    const fixture = JSON.parse(fs.readFileSync(`${projectDir}/tests/compatibility/records/formats/pods-1.json`, "utf8"));
    const [, recorded] = Object.entries(fixture.files).find(([file]) => file.endsWith("/pod.json"));
    const sandboxes = `${world.stateDir}/sandboxes`;
    const file = fs.readdirSync(sandboxes, { recursive: true }).find((name) => /\/pods-v1\/[^/]+\/pod\.json$/.test(name));
    const typesOf = (json) => Object.fromEntries(Object.entries(JSON.parse(json)).map(([key, value]) => [key, typeof value]));
    expect(typesOf(fs.readFileSync(`${sandboxes}/${file}`, "utf8"))).toEqual(typesOf(recorded));
  });

  it("takes a runtime class and a node selector", async () => {
    const kubernetes = { runtimeClassName: "other", nodeSelector: { "kubernetes.io/hostname": "node" } };
    const world = await podWorld({ sandbox: { kubernetes } });
    expect(world.sh("true")).toMatchObject({ status: "denied", hint: expect.stringContaining("kubectl get runtimeclass") });
    apply(world, { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata: { name: "other" }, handler: "runc" });
    expect(world.sh("true").exitCode).toBe(0);
    expect(world.cluster.pods()[0].spec).toMatchObject(kubernetes);
    world.cluster.call("delete", "runtimeclass", "other");
  });

  it.each([
    ["deleted", (world, name) => world.cluster.call("delete", "pod", name, "--wait=false")],
    [
      "evicted",
      (world, name) => {
        const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
        const route = `/api/v1/namespaces/${world.cluster.namespace}/pods/${name}/eviction`;
        kubectl(["create", "--raw", route, "--filename", "-"], JSON.stringify(eviction));
      },
    ],
  ])("that is %s in mid-command gives unknown, and the command is not run again", async (_how, end) => {
    const world = await podWorld();
    world.sh("true");
    const run = world.begin("echo started; touch /tmp/started; sleep 600", "--json");
    await expect.poll(() => world.inPod("ls /tmp"), PATIENTLY).toContain("started");
    end(world, world.cluster.containers()[0]);
    const { status, json } = await run.done;
    expect([status, json]).toMatchObject([1, { status: "unknown", exitCode: null, stdout: "started\n" }]);
    expect(json.reason).toMatch(/it was (deleted|evicted).*may have run/);
    await expect.poll(world.cluster.containers, PATIENTLY).toEqual([]);
    expect(world.json("audit", "list").events.map(({ outcome }) => outcome)).toContain("unknown");
    expect(world.sh("echo next").stdout).toBe("next\n");
  });

  it("that is deleted under a typed skill leaves its run interrupted", async () => {
    const files = {
      "ws/skills/slow/manifest.yml": "name: slow\ndescription: Waits\nentry: [sh, main.sh]\n",
      "ws/skills/slow/main.sh": "touch /tmp/started; sleep 600",
    };
    const world = await podWorld({ files });
    const run = world.start(["--json", "run", "slow", "--apply"]);
    await expect.poll(() => world.inPod("ls /tmp"), PATIENTLY).toContain("started");
    world.cluster.call("delete", "pods", "--all", "--wait=false");
    expect((await run.done).json.error.code).toBe("outcome_unknown");
    expect(world.json("runs", "list").runs).toMatchObject([{ skill: "slow", status: "interrupted" }]);
  });

  it("that went between commands is replaced, with its files", async () => {
    const world = await podWorld();
    world.sh("echo kept >note");
    world.cluster.call("delete", "pods", "--all");
    expect(world.sh("cat note")).toMatchObject({ status: "ran", stdout: "kept\n" });
    const [second] = world.cluster.containers();
    // As when its idle time has just run out.
    world.inPod("touch /.skillmoat/closing", "files");
    expect(world.sh("cat note")).toMatchObject({ status: "ran", stdout: "kept\n" });
    expect(world.cluster.containers()).not.toContain(second);
  });

  it("ends the command and then itself when skillmoat is killed", async () => {
    const world = await podWorld({ sandbox: { prune: { idleHours: 0.005 } } });
    const run = world.begin("echo started; sleep 4321");
    await expect.poll(() => run.output.stdout, PATIENTLY).toBe("started\n");
    run.child.kill("SIGKILL");
    await expect.poll(() => world.inPod("ps"), PATIENTLY).not.toContain("4321");
    const phases = () => world.cluster.pods().map(({ status }) => status.phase);
    await expect.poll(phases, PATIENTLY).toEqual(["Succeeded"]);
    expect([world.sh("true").exitCode, phases()]).toEqual([0, ["Running"]]);
  });

  it("gives way to a needed one when the quota is full", async () => {
    const world = await podWorld({ sandbox: { scope: "session" } });
    world.cluster.call("patch", "quota", "skillmoat", "--patch", '{"spec":{"hard":{"pods":"1"}}}');
    world.sh("echo kept >note", "--session", "a");
    expect(world.sh("true", "--session", "b").status).toBe("ran");
    expect(world.sh("cat note", "--session", "a").stdout).toBe("kept\n");
  });

  it("lets a command end that leaves much of its input unread", async () => {
    const world = await podWorld();
    const run = world.start(["exec", "--command", "head -n 1; printf 'no line end' >&2; exit 3"]);
    run.child.stdin.on("error", () => run.child.stdin.destroy()).write("line\n".repeat(4_000_000));
    expect(await run.done).toMatchObject({ status: 3, stdout: "line\n", stderr: "no line end" });
  });

  it("gives unknown when the cluster goes silent", async () => {
    const world = await podWorld();
    const sockets = [];
    const forward = net.createServer((socket) => {
      const upstream = net.connect(6443, "127.0.0.1");
      sockets.push(socket, upstream);
      for (const each of [socket, upstream]) each.on("error", () => each.destroy());
      socket.pipe(upstream).pipe(socket);
    });
    onTestFinished(() => void sockets.map((socket) => socket.destroy()));
    await once(forward.listen(0, "127.0.0.1"), "listening");
    world.write({ kubeconfig: fs.readFileSync(world.cluster.kubeconfig, "utf8").replace("6443", forward.address().port) });
    world.env.KUBECONFIG = world.at("kubeconfig");
    const run = world.begin("echo started; sleep 600");
    await expect.poll(() => run.output.stdout, PATIENTLY).toBe("started\n");
    forward.close();
    for (const socket of sockets) socket.unpipe().pause();
    expect((await run.done).stderr).toContain("unknown: The connection to the pod was lost");
  });

  it("stops its command at an interrupt, and brings back what it did", async () => {
    const world = await podWorld({ sandbox: { workspaceAccess: "rw" } });
    const run = world.begin("touch made; echo started; sleep 4322");
    await expect.poll(() => run.output.stdout, PATIENTLY).toBe("started\n");
    run.child.kill("SIGINT");
    await run.done;
    expect([world.inPod("ps").includes("4322"), fs.existsSync(world.at("ws/made"))]).toEqual([false, true]);
  });

  it("tunnels a granted host with BusyBox alone, and holds no key", async () => {
    const cluster = await podWorld();
    const world = await networkWorld({ sandbox: { backend: "kubernetes", docker: { image: TEST_IMAGE } } });
    cluster.cluster.attach(world);
    await world.site("api.invalid");
    const other = await world.site("other.invalid");
    world.setKey(["--env", "DEMO_TOKEN", "--allow-host", "api.invalid"]);
    world.grant("api.invalid");
    const fetchAll = "for i in 1 2 3; do wget -qO- http://api.invalid/ >/tmp/$i & done; wait; cat /tmp/1 /tmp/2 /tmp/3";
    const result = await world.demo(`${fetchAll}; wget -qO- http://other.invalid/; env >/tmp/env`);
    expect(result).toMatchObject({ stdout: "hello from api.invalid".repeat(3), blocked: [{ host: "other.invalid" }] });
    expect(other.requests).toEqual([]);
    expect(cluster.inPod("cat /tmp/env")).toContain("DEMO_TOKEN=skillmoat_placeholder_");
    expect(cluster.inPod(`grep -rl ${KEY} /storage /.skillmoat || true`, "files")).toBe("");
  });
});

describe("a refusal has its own fix", () => {
  const refusal = (reason, hint) => ({
    status: "denied",
    reason: expect.stringMatching(reason),
    hint: expect.stringMatching(hint),
  });

  it("for a full quota", async () => {
    const world = await podWorld();
    world.cluster.call("patch", "quota", "skillmoat", "--patch", '{"spec":{"hard":{"pods":"0"}}}');
    await expect.poll(() => world.cluster.call("get", "quota"), PATIENTLY).toContain("0/0");
    expect(world.sh("true")).toMatchObject(refusal(/quota .* is full/, /raise the quota/));
    expect(world.json("run", "download_archiver", "--target_dir", world.workspace).error.message).toContain("is full");
  });

  it("for a missing image", async () => {
    const world = await podWorld({ sandbox: { docker: { image: "registry.invalid/absent:1" } } });
    expect(world.sh("true")).toMatchObject(refusal(/can't pull the image registry.invalid\/absent:1/, /Push it/));
    expect(world.cluster.containers()).toEqual([]);
  });

  it.each([
    ["pods", "create", /no permission to create pods/],
    ["pods/exec", "get", /no permission to get and create pods\/exec/],
    ["networkpolicies", "create", /no permission to create networkpolicies/],
  ])("for a missing permission on %s", async (resource, verb, reason) => {
    const world = await podWorld();
    const role = JSON.parse(world.cluster.call("get", "role", "skillmoat", "--output", "json"));
    const rule = role.rules.find(({ resources }) => resources.includes(resource));
    rule.verbs = rule.verbs.filter((each) => each !== verb);
    apply(world, role);
    expect(world.sh("true")).toMatchObject(refusal(reason, /deploy\/sandboxes.yaml/));
    expect(world.cluster.containers()).toEqual([]);
  });

  it("for a policy that opens the network, a missing namespace or context, and root", async () => {
    const world = await podWorld();
    const spec = { podSelector: {}, policyTypes: ["Egress"], egress: [{}] };
    apply(world, { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name: "allow-all" }, spec });
    expect(world.sh("true")).toMatchObject(refusal(/NetworkPolicy allow-all opens/, /Delete that policy/));
    const set = (key, value) => world.json("config", "set", `agents.defaults.sandbox.${key}`, value);
    set("kubernetes.kubeconfig", process.env.KUBECONFIG);
    set("kubernetes.namespace", "absent");
    expect(world.sh("true")).toMatchObject(refusal(/no namespace absent/, /kubectl create namespace/));
    set("docker.user", "0:0");
    expect(JSON.stringify(world.sh("true"))).toContain("numeric id that is not root's");
    set("kubernetes.context", "absent");
    expect(world.sh("true")).toMatchObject(refusal(/no context named "absent"/, /get-contexts/));
  });
});

it("has no right in deploy/ beyond its own namespace's pods and policies", async () => {
  const { cluster } = await podWorld();
  const may = (...args) => {
    try {
      return kubectl(["--kubeconfig", cluster.kubeconfig, "auth", "can-i", ...args]).trim() === "yes";
    } catch {
      return false;
    }
  };
  const asked = [
    ["create", "pods"],
    ["get", "secrets"],
    ["delete", "networkpolicies"],
    ["create", "pods", "--namespace", "default"],
  ];
  expect(asked.map((args) => may(...args))).toEqual([true, false, false, false]);
});
