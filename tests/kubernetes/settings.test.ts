// What needs no cluster. The rest is in the files that `.ci/cluster` runs.
import { Readable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { clusterOf } from "../../src/guard/sandbox/backends/kubernetes/cluster.js";
import { isWritable, MIRROR, planStorage } from "../../src/guard/sandbox/backends/kubernetes/storage.js";
import { withoutMarker } from "../../src/guard/sandbox/backends/unread-input.js";
import { inMountOrder, mountAt } from "../../src/guard/sandbox/profile/layout.js";
import { clusterChoice } from "../../src/guard/sandbox/profile/settings.js";
import { sandboxWorld } from "../sandbox/world.js";

const kubeconfig = (name) => `current-context: ${name}
clusters: [{ name: c, cluster: { server: "https://${name}.invalid" } }]
users: [{ name: u, user: { token: secret-token } }]
contexts: [{ name: ${name}, context: { cluster: c, user: u, namespace: ${name} } }]
`;

describe("the cluster", () => {
  async function chosen({ files, kubernetes, listed = [] }) {
    const world = sandboxWorld({ files, sandbox: { backend: "kubernetes", kubernetes } });
    if (listed.length > 0) world.env.KUBECONFIG = listed.map((name) => world.at(name)).join(":");
    const { server, namespace } = clusterOf(clusterChoice(await world.context()));
    return `${server} ${namespace}`;
  }
  const files = {
    "home/.kube/config": kubeconfig("home"),
    "home/set": kubeconfig("set"),
    a: kubeconfig("a"),
    b: kubeconfig("b"),
  };

  it("is the setting's, then KUBECONFIG's, then the user's", async () => {
    expect(await chosen({ files, listed: ["a"], kubernetes: { kubeconfig: "~/set" } })).toBe("https://set.invalid set");
    expect(await chosen({ files, listed: ["missing", "a", "b"] })).toBe("https://a.invalid a");
    expect(await chosen({ files, listed: ["a", "b"], kubernetes: { context: "b" } })).toBe("https://a.invalid b");
    expect(await chosen({ files, kubernetes: { namespace: "mine" } })).toBe("https://home.invalid mine");
  });

  it("is read from a file as PowerShell saves it", async () => {
    const saved = Buffer.from(`\ufeff${kubeconfig("a").replaceAll("\n", "\r\n")}`, "utf16le");
    expect(await chosen({ files: { a: saved }, listed: ["a"] })).toBe("https://a.invalid a");
  });

  it("is never guessed, and a broken file's credentials are not quoted", () => {
    const world = sandboxWorld({ sandbox: { backend: "kubernetes" } });
    expect(world.sh("true")).toMatchObject({ status: "denied", reason: expect.stringContaining("there is no kubeconfig at") });
    world.write({ "home/.kube/config": kubeconfig("a").replace("secret-token }", "secret-token") });
    const result = world.sh("true");
    expect(result.reason).toContain("is not a kubeconfig");
    expect(JSON.stringify(result)).not.toContain("secret-token");
  });
});

it("takes back from a pod exactly the files that some mount lets a command write", () => {
  const folder = fc.array(fc.constantFrom("/a", "/b"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
  const mount = fc.record({
    source: folder,
    target: folder,
    access: fc.constantFrom("ro", "rw", "hidden"),
    kind: fc.constant("folder"),
  });
  const property = fc.property(fc.array(mount, { maxLength: 6 }), folder, (given, file) => {
    const mounts = inMountOrder(given);
    const storage = planStorage({ mounts });
    const isWrittenThrough = (each) =>
      each.access === "rw" &&
      `${file}/`.startsWith(`${each.source}/`) &&
      mountAt(mounts, each.target + file.slice(each.source.length)) === each;
    expect(isWritable(storage.regions, file)).toBe(mounts.some(isWrittenThrough));
    for (const { subPath, mountPath, readOnly } of storage.mounts.filter((each) => each.subPath.startsWith(MIRROR))) {
      const shown = mountAt(mounts, mountPath);
      expect([subPath, readOnly]).toEqual([MIRROR + shown.source, shown.access === "ro"]);
    }
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});

it("takes the end marker off a stream however it is cut, and nothing else", async () => {
  const marker = Buffer.from("\x01end");
  const text = fc.array(fc.constantFrom("\x01", "e", "n", "x")).map((letters) => letters.join(""));
  const property = fc.asyncProperty(
    text,
    text,
    fc.boolean(),
    fc.integer({ min: 1, max: 9 }),
    async (before, after, isMarked, size) => {
      const chunks = (before + (isMarked ? marker : "") + after).match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
      let markers = 0;
      const passed = await readAll(Readable.from(chunks).pipe(withoutMarker(marker, () => markers++)));
      expect([passed, markers]).toEqual([before + after, Number(isMarked)]);
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 300 });
});
