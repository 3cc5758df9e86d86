import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { create } from "tar";
import { installWorld } from "../install/support.js";
import { answer, serve } from "../support/http-server.js";
import { has, programOf } from "../support/parts.js";
import { tempDir, writeFiles } from "../support/temp.js";
import { skillMd } from "../support/world.js";
import { sha256, zipOf } from "../support/zip.js";

export const uv = programOf("uv");
export const hasPip = has("bubblewrap", "pip");
export const hasNpm = has("bubblewrap", "npm");
/** How this machine reaches the usual indexes. */
export const INDEX_SETTINGS = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(PIP_|npm_config_registry$|SSL_CERT|NODE_EXTRA_CA|\w+_proxy$)/i.test(name)),
);
export const PASSWORD = "s3cret-of-the-index";

const metadata = (name, version, requires) =>
  [`Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}`, ...requires.map((each) => `Requires-Dist: ${each}`), ""].join(
    "\n",
  );

export function wheel(name, version, { requires = [], files = {}, command = false } = {}) {
  const info = `${name}-${version}.dist-info`;
  const all = {
    [`${name}.py`]: `VERSION = "${version}"\ndef main():\n    print("${name} ${version}")\n`,
    ...files,
    [`${info}/METADATA`]: metadata(name, version, requires),
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    ...(command ? { [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n` } : {}),
  };
  const record = [...Object.keys(all), `${info}/RECORD`].map((file) => `${file},,\n`).join("");
  return { name, file: `${name}-${version}-py3-none-any.whl`, bytes: zipOf({ ...all, [`${info}/RECORD`]: record }) };
}

function tarball(top, files) {
  const root = tempDir();
  writeFiles(path.join(root, top), files);
  create({ cwd: root, gzip: true, sync: true, file: path.join(root, "out.tgz") }, [top]);
  return fs.readFileSync(path.join(root, "out.tgz"));
}

/** A source-only package. `code` runs whenever its build back end loads, and may set `SEEN`, which the built module then holds. */
export function sdist(name, { requires = [], tools = [], code = "" } = {}) {
  const backend = `import json, os, zipfile
SEEN = None
${code}
def build_wheel(folder, config_settings=None, metadata_directory=None):
    file = "${name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, file), "w") as wheel:
        wheel.writestr("${name}.py", "SEEN = %r" % json.dumps(SEEN))
        wheel.writestr("${name}-1.0.dist-info/METADATA", open("PKG-INFO").read())
        wheel.writestr("${name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("${name}-1.0.dist-info/RECORD", "")
    return file
`;
  const bytes = tarball(`${name}-1.0`, {
    "PKG-INFO": metadata(name, "1.0", []),
    [`${name}.egg-info/requires.txt`]: [...requires, "", "[unused]", "absent"].join("\n"),
    "pyproject.toml": `[build-system]\nrequires = ${JSON.stringify(tools)}\nbuild-backend = "backend"\nbackend-path = ["."]\n`,
    "backend.py": backend,
  });
  return { name, file: `${name}-1.0.tar.gz`, bytes };
}

export function nodePackage(name, version, fields = {}, files = {}) {
  const manifest = { name, version, ...fields };
  const all = { "package.json": JSON.stringify(manifest), "index.js": `exports.version = "${version}";\n`, ...files };
  return { name, manifest, file: `${name}-${version}.tgz`, bytes: tarball("package", all) };
}

/** A Python index and an npm registry in one, behind a password. Packages can be added to `packages` at any time. */
export async function startIndex(packages = []) {
  const logins = [`Basic ${Buffer.from(`me:${PASSWORD}`).toString("base64")}`, `Bearer ${PASSWORD}`];
  const server = await serve((request, response, { pathname }) => {
    if (pathname === "/ping") return answer(response, 200, "pong");
    if (!logins.includes(request.headers.authorization)) return answer(response, 401, "", { "www-authenticate": "Basic" });
    const [, area, name, , file] = pathname.split("/");
    const found = packages.filter((each) => each.name === name && (area === "npm") === "manifest" in each);
    const wanted = found.find((each) => each.file === file);
    if (wanted) return answer(response, 200, wanted.bytes, { "content-length": wanted.bytes.length });
    if (found.length === 0 || file) return answer(response, 404, "{}");
    if (area === "simple") {
      const links = found.map((each) => `<a href="-/${each.file}#sha256=${sha256(each.bytes)}">${each.file}</a>`);
      return answer(response, 200, `<!DOCTYPE html><html><body>${links.join("")}</body></html>`, { "content-type": "text/html" });
    }
    const versions = found.map(({ manifest, file: own, bytes }) => {
      const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
      return [manifest.version, { ...manifest, dist: { tarball: `${server.url}/npm/${name}/-/${own}`, integrity } }];
    });
    const described = { name, "dist-tags": { latest: versions.at(-1)[0] }, versions: Object.fromEntries(versions) };
    return answer(response, 200, described, { "content-type": "application/json" });
  });
  const host = new URL(server.url).host;
  return {
    ...server,
    packages,
    host,
    pings: () => server.requests.filter(({ url }) => url.pathname === "/ping").length,
    settings: {
      "home/.config/pip/pip.conf": `[global]\nindex-url = http://me:${PASSWORD}@${host}/simple\n`,
      "home/.npmrc": `registry=${server.url}/npm/\n//${host}/npm/:_authToken=${PASSWORD}\n`,
    },
  };
}

/** A machine with the skill `tool`, whose files are `files`. */
export function skillWorld(files = {}, { settings = {}, withUv = false, ...options } = {}) {
  const own = Object.entries({ "SKILL.md": skillMd("tool"), ...files }).map(([name, text]) => [`ws/skills/tool/${name}`, text]);
  const world = installWorld({ ...options, files: { ...settings, ...Object.fromEntries(own) } });
  if (withUv) fs.symlinkSync(uv, world.at("bin/uv"));
  return Object.assign(world, {
    deps: (...args) => world.run("skills", "deps", "tool", ...args),
    /** Runs shell text in the sandbox. */
    sh: async (command, ...args) => (await world.run("exec", "--session", "other", ...args, "--command", command)).json,
    status: () => world.json("skills", "list").skills.find(({ name }) => name === "tool").environment,
  });
}

export const versionsOf = ({ packages }) => packages.map(({ name, version }) => `${name} ${version}`).sort();

/** The files below these folders that hold the text. */
export function filesHolding(text, ...folders) {
  return spawnSync("grep", ["-rlF", "--", text, ...folders], { encoding: "utf8" })
    .stdout.split("\n")
    .filter(Boolean);
}
