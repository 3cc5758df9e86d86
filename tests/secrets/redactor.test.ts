import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { changesHowProgramsLoad } from "../../src/core/base/variable-names.js";
import { createRedactor } from "../../src/guard/secrets/redactor.js";

function streamed(redactor, bytes, cuts) {
  const stream = redactor.stream();
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return Buffer.concat([...edges.slice(1).map((end, index) => stream.write(bytes.subarray(edges[index], end))), stream.end()]);
}

describe("the redactor", () => {
  it("hides a value as it is and inside JSON, a URL and base64", () => {
    const secret = 'p@ss "密码"/12';
    const { text } = createRedactor([secret]);
    expect(text(`a ${secret} b`)).toBe("a [redacted] b");
    expect(text(JSON.stringify({ secret }))).toBe('{"secret":"[redacted]"}');
    expect(text(`?key=${encodeURIComponent(secret)}`)).toBe("?key=[redacted]");
    expect(text(Buffer.from(`${secret}\n`).toString("base64"))).toMatch(/^\[redacted\].{0,5}$/);
  });

  it("leaves no part of overlapping secrets, and leaves short values alone", () => {
    expect(createRedactor(["abcdef12", "ef123456", "true"]).text("<abcdef123456> true")).toBe("<[redacted]> true");
  });

  it("hides the start of a secret that a limit cut off", () => {
    expect(createRedactor(["sk-0123456789"]).text("key sk-012345", true)).toBe("key [redacted]");
  });

  it("redacts keys and strings of a JSON value", () => {
    expect(createRedactor(["hunter22"]).value({ hunter22: [1, null, "x hunter22"] })).toEqual({
      "[redacted]": [1, null, "x [redacted]"],
    });
  });

  it("holds back only what may begin a secret", () => {
    const stream = createRedactor(["sk-0123456789"]).stream();
    expect(["prompt> ", "sk-01", "x"].map((text) => stream.write(Buffer.from(text)).toString())).toEqual([
      "prompt> ",
      "",
      "sk-01x",
    ]);
  });

  it("gives the same output however a stream is split", () => {
    const letters = fc.constantFrom("a", "b", "密");
    const secrets = fc.array(fc.string({ unit: letters, minLength: 6, maxLength: 9 }), { minLength: 1, maxLength: 3 });
    const pieces = fc.array(fc.oneof(fc.nat(), fc.string({ unit: letters })));
    const property = fc.property(secrets, pieces, fc.array(fc.nat(), { maxLength: 40 }), (known, parts, cuts) => {
      const text = parts.map((part) => (typeof part === "number" ? known[part % known.length] : part)).join("");
      const redactor = createRedactor(known);
      const output = streamed(redactor, Buffer.from(text), cuts).toString();
      expect(output).toBe(redactor.text(text));
      for (const secret of known) expect(output).not.toContain(secret);
    });
    fc.assert(property, { seed: 3, numRuns: 1000 });
  });

  it("passes binary output unchanged", () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, index) => 255 - index));
    expect(streamed(createRedactor(["hunter22"]), bytes, [7, 152])).toEqual(bytes);
  });
});

describe("variable names", () => {
  it.each([
    "LD_PRELOAD",
    "ld_library_path",
    "DYLD_INSERT_LIBRARIES",
    "NODE_OPTIONS",
    "BASH_ENV",
    "PATH",
    "GIT_SSH_COMMAND",
    "https_proxy",
  ])("refuses %s", (name) => expect(changesHowProgramsLoad(name)).toBe(true));
  it.each(["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DATABASE_URL", "GIT_AUTHOR_NAME", "UV_PUBLISH_TOKEN", "NODE_ENV"])(
    "admits %s",
    (name) => expect(changesHowProgramsLoad(name)).toBe(false),
  );
});

const LONG_KEY = `sk-${"aZ3/+9_x".repeat(16)}!`;

it.each([
  'printf %s "$KEY" | base64',
  'echo "user:$KEY" | base64 -w 64 | sed "s/$/\\r/"',
  'echo "k$KEY" | base64 | tr +/ -_',
  'printf %s "$KEY" | base32',
  'printf %s "$KEY" | od -An -tx1 -v',
  'printf %s "$KEY" | od -An -tx1 -v | tr -d " " | tr a-f A-F',
  'echo "$KEY" | fold -w 7',
])("hides a long key in %s, however the output is cut into chunks", (command) => {
  const output = execFileSync("bash", ["-c", command], { env: { KEY: LONG_KEY, PATH: "/usr/bin:/bin" } });
  const redactor = createRedactor([LONG_KEY]);
  const leftOf = (text) => text.replace("[redacted]", "").replace(/\s/g, "").length;
  expect(leftOf(redactor.text(`${output}`))).toBeLessThan(14);
  for (const size of [1, 5, 77]) {
    const stream = redactor.stream();
    const chunks = Array.from({ length: Math.ceil(output.length / size) }, (_, at) =>
      stream.write(output.subarray(at * size, (at + 1) * size)),
    );
    expect(leftOf(`${Buffer.concat([...chunks, stream.end()])}`)).toBeLessThan(20);
  }
});
