import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { stateStoresDir } from "../../src/guard/sandbox/profile/home.js";
import { backendMachine } from "../../src/guard/sandbox/profile/settings.js";
import { listStores, openStore } from "../../src/guard/sandbox/state/store.js";
import { contentHash, fileHashes } from "../../src/skills/scan/bundle.js";
import { parseGitAddress } from "../../src/supply/install/git-address.js";
import { refOfPage } from "../../src/supply/registry/clawhub.js";
import { gitHubContentHash } from "../../src/supply/registry/fingerprint.js";
import { answer, serve } from "../support/http-server.js";
import { has } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { zipOf } from "../support/zip.js";
import { CRITICAL, installWorld } from "./support.js";

const KIT = "https://github.com/acme/kit";
const install = (world, ...args) => world.json("skills", "install", ...args);
const names = ({ skills }) => skills.map(({ name }) => name);
const ownFile = (text) => ({ path: "SKILL.md", bytes: Buffer.from(text), executable: false });

/** A world in which git takes a local repository for GitHub's acme/kit, and can reach no other address there. */
function withKit(files, prepare, options = {}) {
  const world = installWorld({
    ...options,
    files: Object.fromEntries(Object.entries(files).map(([file, text]) => [`acme/kit/${file}`, text])),
  });
  world.write({
    "home/.gitconfig": `[user]\nname = t\nemail = t@test.invalid\n[url "file://${world.root}/"]\ninsteadOf = https://github.com/\n`,
  });
  const git = (...args) =>
    execFileSync("git", args, { cwd: world.at("acme/kit"), env: world.env, encoding: "utf8", input: world.gitInput }).trim();
  git("init", "-q", "-b", "main");
  git("add", ".");
  prepare?.(world, git);
  git("commit", "-qm", "one");
  return Object.assign(world, { git });
}

test.each([
  ["acme/kit@v1", { url: KIT, ref: "v1" }],
  ["acme/kit@feature/x", { url: KIT, ref: "feature/x" }],
  ["acme/kit#pkg@1", { url: KIT, ref: "pkg@1" }],
  ["github.com/acme/kit@v1", { url: KIT, ref: "v1" }],
  ["git@git.invalid:acme/kit.git", { url: "git@git.invalid:acme/kit.git" }],
  ["ssh://git@git.invalid/@acme/kit.git@v1", { url: "ssh://git@git.invalid/@acme/kit.git", ref: "v1" }],
  [`${KIT}?tab=readme-ov-file#usage`, { url: KIT }],
  ["https://www.github.com/acme/kit/blob/main/%E7%AC%94/SKILL.md?plain=1#L3", { url: KIT, refAndPath: "main/笔/SKILL.md" }],
  ["https://raw.githubusercontent.com/acme/kit/refs/heads/main/SKILL.md", { url: KIT, refAndPath: "main/SKILL.md" }],
  ["https://git.invalid/a/b/kit/-/tree/v1/x/?ref_type=tags", { url: "https://git.invalid/a/b/kit", refAndPath: "v1/x" }],
  ["https://git.invalid/a/kit/src/branch/main/x", { url: "https://git.invalid/a/kit", refAndPath: "main/x" }],
  ["https://git.invalid/a/b/src/kit.git", { url: "https://git.invalid/a/b/src/kit.git" }],
])("the git address %s", (typed, address) => {
  expect(parseGitAddress(typed)).toEqual(address);
});

test.each([
  ["https://hub.invalid/skills/notes", "notes"],
  ["https://hub.invalid/acme/skills/notes?tab=files", "@acme/notes"],
  ["https://skills.sh/acme/kit/a", "skills-sh:acme/kit/a"],
  [KIT, undefined],
])("the page %s", (page, ref) => {
  expect(refOfPage(page, "https://hub.invalid")).toBe(ref);
});

describe.skipIf(!has("git"))("from git", () => {
  const SKILLS = {
    "SKILL.md": skillMd("top"),
    "skills/a/SKILL.md": skillMd("a"),
    "skills/b/SKILL.md": skillMd("b"),
    "skills/b/x.md": "",
  };

  test("pages, tags and nested skills install, and update from the same place", () => {
    const world = withKit(SKILLS);
    world.git("tag", "v1");
    world.git("branch", "feature/x");
    const staged = (...args) => install(world, ...args, "--dry-run");
    expect(staged(`${KIT}/blob/feature/x/skills/b/x.md`).source).toMatchObject({ ref: "feature/x", subfolder: "skills/b" });
    expect(names(staged(`${KIT}/tree/main/skills`))).toEqual(["a", "b"]);
    expect(staged(`${KIT}/tree/main/skills/gone`).error.code).toBe("no_skill_found");
    expect(names(staged("git:acme/kit"))).toEqual(["top"]);
    expect(staged("git:acme/kit@v1", "--skill", "a").source).toMatchObject({ ref: "v1", subfolder: "skills/a" });
    expect(install(world, `${KIT}/blob/main/skills/a/SKILL.md`).status).toBe("installed");
    world.write({ "acme/kit/skills/a/SKILL.md": skillMd("a", "", "Two\n") });
    world.git("commit", "-qam", "two");
    expect(world.json("skills", "update", "a").status).toBe("updated");
  });

  test("what lies outside the chosen skill never blocks it", () => {
    const world = withKit(SKILLS, (world, git) => {
      const blob = git("rev-parse", ":skills/b/x.md");
      const paths = [...Array.from({ length: 20_001 }, (_, index) => `data/${index}`), "README", "readme", "skills/b/skill.md"];
      world.gitInput = paths.map((file) => `100644 ${blob}\t${file}\n`).join("");
      git("update-index", "--index-info");
      world.gitInput = undefined;
    });
    expect(install(world, "git:acme/kit", "--skill", "a").status).toBe("installed");
    world.git("archive", "--prefix=kit/", "-o", world.at("kit.tar.gz"), "HEAD");
    expect(install(world, "kit.tar.gz", "--skill", "a", "--global").status).toBe("installed");
    expect(install(world, "git:acme/kit").error.code).toBe("unsafe_archive");
  });

  test("links within the commit become scanned copies, and whatever does not arrive is named", () => {
    const files = {
      ...SKILLS,
      "shared/guide.md": "Guide",
      "bad.md": CRITICAL,
      "skills/a/big.bin": "version https://git-lfs.github.com/spec/v1\n",
    };
    const links = {
      "skills/a/guide.md": "../../shared/guide.md",
      "skills/a/all": "../../shared",
      "shared/again.md": "guide.md",
      "shared/loop": "../skills/a/all",
      "skills/a/out": "../../../x",
      "skills/b/bad.md": "../../bad.md",
    };
    const world = withKit(files, (world, git) => {
      for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, world.at("acme/kit", link));
      git("add", ".");
      git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},skills/a/vendor`);
    });
    const { omitted } = install(world, "git:acme/kit", "--skill", "a");
    expect(omitted.map((text) => text.split(" ")[0]).sort()).toEqual(["all/loop", "big.bin", "out", "vendor"]);
    expect(world.skills()).toMatchObject({ "a/guide.md": "Guide", "a/all/guide.md": "Guide", "a/all/again.md": "Guide" });
    expect(install(world, "git:acme/kit", "--skill", "b")).toMatchObject({ status: "blocked", findings: [{ file: "bad.md" }] });
  });

  test("a lockfile that pins a skill without its linked files still syncs", () => {
    const world = withKit({ "a/SKILL.md": skillMd("a"), "guide.md": "Guide" }, (world, git) => {
      fs.symlinkSync("../guide.md", world.at("acme/kit/a/guide.md"));
      git("add", ".");
    });
    const bundle = { files: [ownFile(skillMd("a"))] };
    const entry = {
      source: { kind: "git", url: KIT, subfolder: "a" },
      version: null,
      hash: contentHash(bundle),
      files: fileHashes(bundle),
    };
    world.write({ "ws/skillmoat.lock.json": JSON.stringify({ version: 1, skills: { a: entry } }) });
    expect(world.json("skills", "sync").status).toBe("installed");
  });

  test("a marketplace's groups install by name, from git and from a folder", () => {
    const plugins = [
      { name: "pair", source: "./", skills: ["./skills/a", "./skills/b"] },
      { name: "extras", source: "./plugins/extras" },
      { name: "far", source: { source: "github", repo: "acme/far" } },
    ];
    const world = withKit({
      ...SKILLS,
      "plugins/extras/skills/a/SKILL.md": skillMd("a"),
      ".claude-plugin/marketplace.json": `\uFEFF${JSON.stringify({ plugins })}`,
    });
    for (const source of ["git:acme/kit", "./acme/kit"]) {
      const staged = (name) => install(world, source, "--skill", name, "--dry-run");
      expect(names(staged("pair"))).toEqual(["a", "b"]);
      expect(staged("extras:a").source.subfolder).toBe("plugins/extras/skills/a");
      expect(staged("far").error.hint).toContain("git:acme/far");
    }
  });

  test("a skills.sh row is shown and installed by its reference, never as a namesake", async () => {
    const place = {
      repo: "acme/kit",
      commit: "a".repeat(40),
      path: "skills/a",
      contentHash: gitHubContentHash([ownFile(skillMd("a"))]),
    };
    const row = { slug: "a", ownerHandle: "acme", source: "skills-sh" };
    const answers = {
      "/api/v1/search": { results: [{ ...row, install: { reference: "skills-sh:acme/kit/a" } }, row] },
      "/api/v1/skills-sh/acme/kit/a/install": { ok: true, github: place },
      [`/acme/kit/zip/${place.commit}`]: zipOf({ "kit-1/skills/a/SKILL.md": skillMd("a") }),
    };
    const { url } = await serve((_request, response, { pathname }) =>
      answer(response, answers[pathname] ? 200 : 404, answers[pathname] ?? "Not found"),
    );
    const world = withKit(SKILLS, undefined, { env: { CLAWHUB_REGISTRY: url, CLAWHUB_GITHUB_CODELOAD_BASE_URL: url } });
    const run = async (...args) => (await world.run("skills", ...args)).json;
    expect((await run("search", "a")).results).toMatchObject([{ ref: "skills-sh:acme/kit/a" }]);
    expect(await run("install", "skills-sh:acme/kit/a")).toMatchObject({ name: "a", status: "installed", version: place.commit });
    expect([(await run("verify", "a")).ok, (await run("update", "a")).status]).toEqual([true, "unchanged"]);
    expect(await run("install", "skills-sh:acme/kit/b")).toMatchObject({ name: "b", source: { kind: "git" } });
    expect((await run("install", "acme/tools")).error.hint).toContain("git:acme/tools.");
  });
});

test("--as lets two skills of one name load, through update, sync and a proposal", () => {
  const world = installWorld({
    files: { "one/SKILL.md": skillMd("maker", "", "One"), "two/SKILL.md": skillMd("maker", "", "Two"), "body.md": "Four" },
  });
  const read = (name) => world.json("skills", "read", name).content;
  install(world, "./two", "--as", "other-maker");
  expect(read("maker")).toBe("Two");
  install(world, "./one");
  expect([read("maker"), read("other-maker")]).toEqual(["One", "Two"]);
  expect(world.json("skills", "info", "other-maker").skillKey).toBe("other-maker");
  world.write({ "two/SKILL.md": skillMd("maker", "", "Three") });
  world.json("skills", "update", "other-maker");
  fs.rmSync(world.at("ws/skills"), { recursive: true });
  world.json("skills", "sync");
  expect([read("maker"), read("other-maker"), world.json("skills", "verify", "other-maker").ok]).toEqual(["One", "Three", true]);
  const { id } = world.json("skills", "workshop", "propose-update", "other-maker", "--proposal", "body.md");
  world.json("skills", "workshop", "apply", id);
  expect(read("other-maker")).toBe("Four");
});

test.each([
  ["<html><body>Blocked: malware category</body></html>", "registry_intercepted"],
  ["Access denied by policy", "registry_intercepted"],
  ["Blocked: this skill was flagged as malicious.", "registry_blocked"],
])("a 403 that says %s", async (body, code) => {
  const { url } = await serve((_request, response) => answer(response, 403, body));
  expect((await installWorld().run("skills", "install", "notes", "--registry", url)).json.error.code).toBe(code);
});

test("uninstalling deletes that skill's private home and layer, and no other's", async () => {
  const world = installWorld({ files: { "src/SKILL.md": skillMd("notes") } });
  const { sandboxesDir } = backendMachine(await world.context());
  install(world, "./src");
  for (const name of ["notes", "other"]) {
    openStore({
      store: `${stateStoresDir(sandboxesDir)}/${name}`,
      agentId: "main",
      skillFolder: world.at("ws/skills", name),
      holdsKey: false,
    });
  }
  world.json("skills", "uninstall", "notes");
  expect(listStores(sandboxesDir)).toMatchObject([{ skillFolder: world.at("ws/skills/other") }]);
});
