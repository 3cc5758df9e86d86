// What tests need beyond Node. A test whose part is missing is skipped, and skip-reporter.ts says how to get it.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { findProgram } from "../../src/core/base/find-program.js";

/** Where `.ci/run` installs the programs that Debian lacks. */
export const peersDir = process.env.SKILLMOAT_TEST_PEERS ?? path.join(os.homedir(), ".cache/skillmoat-peers");
export const sharedDir = path.resolve(import.meta.dirname, "../../../shared");
const FROM_CI = "`.ci/run` installs it";
const PEER_PROGRAMS = ["python/bin", `node_modules/@jdxcode/mise-linux-${process.arch}/bin`];

/** ClawHub's client and some agent hosts need a newer Node than skillmoat does. */
export const newerNodeDir = path.join(peersDir, `node_modules/node-linux-${process.arch}/bin`);
export const HOST_PROGRAMS = {
  "claude-code": path.join(peersDir, `hosts/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  codex: path.join(peersDir, "hosts/node_modules/@openai/codex/bin/codex.js"),
  gemini: path.join(peersDir, "hosts/node_modules/@google/gemini-cli/bundle/gemini.js"),
  openclaw: path.join(peersDir, "more-hosts/node_modules/openclaw/openclaw.mjs"),
  opencode: path.join(peersDir, `more-hosts/node_modules/opencode-linux-${process.arch}/bin/opencode`),
};
const agentHost = (name, how) => [how, () => fs.existsSync(HOST_PROGRAMS[name])];

export const programOf = (name) =>
  findProgram(name, { PATH: [process.env.PATH, ...PEER_PROGRAMS.map((each) => path.join(peersDir, each))].join(path.delimiter) });
const succeeds = (program, ...args) => spawnSync(program, args, { stdio: "ignore", timeout: 60_000 }).status === 0;
const onPath = (...names) => names.every(programOf);
/** A sandbox and a test's world see only the system's programs. */
const inSystem = (...names) => names.every((name) => findProgram(name, { PATH: "/usr/bin:/bin" }));
const debian = (packages, ...programs) => [`apt install ${packages}`, () => inSystem(...programs)];

/** The prefix of the Python on PATH, where that is not the system's. */
export function ownPython() {
  const { stdout } = spawnSync("python3", ["-c", "import pip, sys; print(sys.base_prefix)"], { encoding: "utf8" });
  return stdout && !stdout.startsWith("/usr") ? stdout.trim() : undefined;
}

export function findInitdb() {
  const folder = "/usr/lib/postgresql";
  const bins = fs.existsSync(folder) ? fs.readdirSync(folder).map((each) => `${folder}/${each}/bin`) : [];
  return findProgram("initdb", { PATH: [...bins, process.env.PATH].join(path.delimiter) });
}

export const findBrowser = () => ["chromium", "chromium-browser", "google-chrome"].map(programOf).find(Boolean);

function mayMount() {
  return process.getuid?.() === 0 && succeeds("unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs", os.tmpdir());
}

function reachesIndexes() {
  const npm = ["view", "ms", "version", "--fetch-retries=0", "--fetch-timeout=15000", "--prefer-online"];
  return succeeds("npm", ...npm) && succeeds("/usr/bin/python3", "-m", "pip", "index", "versions", "--retries=0", "six");
}

/** For each part: how to get it, and whether it is here. */
export const PARTS = {
  Linux: ["run the tests on Linux", () => process.platform === "linux"],
  root: ["run the tests as root, with the right to mount", mayMount],
  bubblewrap: [
    "apt install bubblewrap, and allow user namespaces",
    () => succeeds("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"),
  ],
  overlays: [
    "install bubblewrap 0.11 or later",
    () => has("bubblewrap") && fs.readFileSync(programOf("bwrap")).includes("--overlay-src"),
  ],
  // The tests start engines of their own, and build their image from a static busybox.
  docker: ["as root: apt install docker.io busybox-static tini", () => has("root") && onPath("dockerd", "docker", "busybox")],
  podman: ["as root: apt install podman runc busybox-static", () => has("root") && onPath("podman", "runc", "busybox")],
  "second file system": [
    "mount /dev/shm",
    () => fs.existsSync("/dev/shm") && fs.statSync("/dev/shm").dev !== fs.statSync(os.tmpdir()).dev,
  ],
  timeout: debian("coreutils", "timeout"),
  git: debian("git", "git"),
  curl: debian("curl", "curl"),
  "python requests": ["apt install python3-requests", () => succeeds("/usr/bin/python3", "-c", "import requests")],
  ps: debian("procps", "ps"),
  strace: debian("strace", "strace"),
  make: debian("make", "make"),
  "util-linux": ["apt install util-linux bsdutils", () => has("Linux") && inSystem("flock", "script")],
  openssl: debian("openssl", "openssl"),
  python: debian("python3 media-types", "python3"),
  pip: ["apt install python3-pip python3-venv", () => succeeds("/usr/bin/python3", "-c", "import pip, venv")],
  "second Python": ["put one from pyenv, uv or conda first on PATH", () => ownPython() !== undefined],
  npm: ["install it beside Node", () => findProgram("npm", { PATH: `${path.dirname(process.execPath)}:/usr/bin` }) !== undefined],
  uv: [FROM_CI, () => onPath("uv")],
  mise: [FROM_CI, () => onPath("mise")],
  tsx: [FROM_CI, () => fs.existsSync(path.join(peersDir, "node_modules/tsx"))],
  clawhub: [FROM_CI, () => fs.existsSync(path.join(peersDir, "node_modules/clawhub"))],
  "claude-code": agentHost("claude-code", FROM_CI),
  codex: agentHost("codex", FROM_CI),
  gemini: agentHost("gemini", FROM_CI),
  openclaw: agentHost("openclaw", "`.ci/more-hosts` installs it"),
  opencode: agentHost("opencode", "`.ci/more-hosts` installs it"),
  powershell: ["install PowerShell, as `.ci/windows` does", () => onPath("pwsh")],
  tmux: debian("tmux", "tmux"),
  browser: ["install Chromium or Chrome", () => findBrowser() !== undefined],
  chromium: debian("chromium", "chromium"),
  postgresql: ["apt install postgresql", () => findInitdb() !== undefined],
  libreoffice: debian("libreoffice-calc", "soffice"),
  imagemagick: debian("imagemagick fontconfig fonts-dejavu-core", "convert", "fc-list"),
  java: debian("default-jre-headless", "java"),
  network: ["let pip and npm reach their indexes", reachesIndexes],
  "sample skills": ["put the corpus of real skills in ../shared/data", () => fs.existsSync(path.join(sharedDir, "data"))],
};

const found = new Map();

export function has(...names) {
  return names.every((name) => {
    if (!found.has(name)) found.set(name, PARTS[name][1]());
    return found.get(name);
  });
}

/** Options for a test on the corpus. It is not in the repository, so CI may go without it. */
export const ON_SAMPLE_SKILLS = { skip: !has("sample skills"), meta: { isOptional: true } };

/** Declares a test only where it means something. Unlike a skip, nothing is missing elsewhere. */
export const onlyIf = (applies, declare) => (applies ? declare : () => undefined);
