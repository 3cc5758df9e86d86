// The proxy's pure parts. No test here opens a socket.
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { covers, parseHost } from "../../src/core/base/host-patterns.js";
import { isPublicAddress } from "../../src/guard/network/address-rule.js";
import { formsOfKeys, maskStream } from "../../src/guard/network/mask-keys.js";
import { Router } from "../../src/guard/network/router.js";
import { mentionsIn } from "../../src/skills/format/mentions.js";

const SEEDED = { seed: 14, numRuns: 300 };

describe("the rule for addresses", () => {
  it.each([
    ...["127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.1.1", "169.254.169.254"],
    ...[
      "100.100.100.200",
      "168.63.129.16",
      "192.0.0.192",
      "224.0.0.1",
      "255.255.255.255",
      "::",
      "::1",
      "fe80::1",
      "fd00:ec2::254",
    ],
    ...[
      "::ffff:127.0.0.1",
      "::ffff:a00:1",
      "::7f00:1",
      "64:ff9b::a00:1",
      "2002:7f00:1::",
      "fec0::1",
      "ff02::1",
      "9.9.9.1",
      "name",
    ],
  ])("refuses %s", (address) => expect(isPublicAddress(address, ["9.9.9.1"])).toBe(false));

  it.each(["9.9.9.9", "172.32.0.1", "198.18.0.5", "2620:fe::fe", "::ffff:9.9.9.9", "64:ff9b::909:909"])("admits %s", (address) =>
    expect(isPublicAddress(address, ["9.9.9.1"])).toBe(true),
  );

  it("holds for what an admitted name resolves to", async () => {
    const policy = { hosts: ["localhost"], privateHosts: [], fixedAddresses: new Map(), keys: [] };
    const routeBy = (rules) => new Router(rules, () => undefined).route({ name: "localhost", port: 443 }, "https");
    await expect(routeBy(policy)).rejects.toMatchObject({ outcome: "refused" });
    expect((await routeBy({ ...policy, privateHosts: ["localhost"] })).addresses).toContain("127.0.0.1");
  });
});

describe("hosts", () => {
  it.each([
    ["API.Example.com.", "api.example.com"],
    ["https://api.example.com/v1?x=1", "api.example.com"],
    ["ａｐｉ．example.com：8443", "api.example.com:8443"],
    ["*.例子.中国", "*.xn--fsqu00a.xn--fiqs8s"],
    ["localhost:11434", "127.0.0.1:11434"],
    ["0x7f.1", "127.0.0.1"],
    ["[0:0::1]:80", "[::1]:80"],
    ["a.*.com", undefined],
    ["https://me:secret@example.com", undefined],
    ["example.com:65536", undefined],
    ["", undefined],
  ])("reads %s", (text, host) => expect(parseHost(text)).toBe(host));

  it("have one spelling, whatever is typed", () => {
    const text = fc.oneof(fc.domain(), fc.ipV4(), fc.webUrl(), fc.string({ unit: fc.constantFrom(..."*.:[]a0x/例") }));
    fc.assert(
      fc.property(text, (typed) => {
        const host = parseHost(typed);
        if (host !== undefined) expect(parseHost(host)).toBe(host);
      }),
      SEEDED,
    );
  });

  it.each([
    ["a.com", "a.com", 80, true],
    ["a.com", "a.com", 22, false],
    ["a.com:22", "a.com", 443, false],
    ["a.com", "x.a.com", 443, false],
    ["*.a.com", "x.y.a.com", 443, true],
    ["*.a.com", "a.com", 443, false],
    ["*.a.com", "xa.com", 443, false],
  ])("%s covers %s:%i: %s", (host, name, port, expected) => expect(covers(host, { name, port })).toBe(expected));

  it("under a wildcard stop at a public suffix below it", async () => {
    const router = new Router({ hosts: ["*.amazonaws.com", "*.com"] }, () => undefined);
    expect(await router.admitsName("sts.amazonaws.com")).toBe(true);
    expect(await router.admitsName("stranger.s3.amazonaws.com")).toBe(false);
    expect(await router.admitsName("stranger.com")).toBe(false);
  });
});

it("a masked answer keeps its length and at most three bytes of a key, however it is split", async () => {
  const key = "sk-0123456789abcdef";
  const pieces = fc.array(fc.constantFrom(key, "sk-", "sk-0123", "s", "text ", "\n"), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(pieces, fc.array(fc.integer({ min: 1, max: 25 })), async (parts, sizes) => {
      const text = parts.join("");
      let rest = Buffer.from(text);
      const chunks = sizes.map((size) => {
        const chunk = rest.subarray(0, size);
        rest = rest.subarray(size);
        return chunk;
      });
      const stream = Readable.from([...chunks, rest]).pipe(maskStream(formsOfKeys([{ value: key }])));
      const output = Buffer.concat(await stream.toArray()).toString();
      const pattern = text.split(key).join(`(\\*{3}|s\\*\\*|sk\\*|sk-)\\*{${key.length - 3}}`);
      expect(output).toMatch(new RegExp(`^${pattern}$`));
    }),
    SEEDED,
  );
});

it("mentions are the variables that are read and the hosts that are called, not constants, samples or links", () => {
  const instructions =
    "Get `MAPS_API_KEY` at https://console.maps.invalid, not YOUR_API_KEY.\n```sh\ncurl https://tiles.invalid/1 https://example.com\n```\n";
  const script = 'const CACHE_KEY = 1; fetch("https://api.maps.invalid/", process.env.MAPS_SECRET); ns("http://schemas.invalid")';
  expect(mentionsIn(instructions, [script])).toEqual({
    variables: ["MAPS_API_KEY", "MAPS_SECRET"],
    hosts: ["api.maps.invalid", "tiles.invalid"],
  });
});
