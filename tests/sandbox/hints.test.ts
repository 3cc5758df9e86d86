import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { has } from "../support/parts.js";
import { sandboxWorld } from "./world.js";

const FILES = {
  "home/My Docs/a b.txt": "a",
  "home/.ssh/id": "key",
  "ws/notes.txt": "n",
  "app/dir/a": "a",
  "app/.claude/settings.json": "{}",
  "bin/host-tool": "#!/bin/sh\n",
};

describe.skipIf(!hasBubblewrap)("the hint", () => {
  it.each([
    ['cat ~/"My Docs/a b.txt"', /a b.txt" is on this machine.*My Docs" in `folders`/],
    ["node -e 'fs.readFileSync(os.homedir() + \"/My Docs/a b.txt\")'", /My Docs" in `folders`/],
    ['echo x >~/"My Docs/new.txt"', /My Docs" in `folders`/],
    ["cat notes.txt", /ws" in `folders`/],
    ["cat /tmp/from-earlier.json", /empty \/tmp.*\/workspace/],
    ["host-tool", /host-tool is on this machine.*docker.binds/],
    ["no-such-tool", /not installed on this machine/],
    ["node -e 'child_process.execFileSync(\"no-such-tool\")'", /no-such-tool is not installed/],
    ["echo x >>~/.skillmoat/skills/demo/SKILL.md", /Workshop/],
    ["touch /new", /read-only in the sandbox/],
    ["sleep 100 &", /server and its client in one command/],
    ["node -e 'net.connect(8000, \"127.0.0.1\")'", /^A server that an earlier command started/],
    ["echo 'Set DEMO_API_KEY first' >&2; exit 1", /secrets set demo/],
    ['echo "Executable doesn\'t exist at /x/chrome" >&2; exit 1', /No browser can be downloaded/],
    ["touch report.pdf", /"\/workspace\/report.pdf" is private.*`folders`/],
    ["touch /tmp/report.pdf", /"\/tmp\/report.pdf" is private/],
  ])("for `%s` names the cause", (script, hint) => {
    expect(sandboxWorld({ files: FILES }).sh(script, "--skill", "demo").hint).toMatch(hint);
  });

  it("is absent where the sandbox is not the cause", () => {
    const world = sandboxWorld({ files: FILES });
    world.sh("touch old.pdf");
    const scripts = [
      "exit 1",
      "echo oops; exit 5",
      "node -e 'JSON.parse(\"<\")'",
      "cat nowhere.txt ~/nowhere.txt",
      "ls old.pdf && true",
    ];
    expect(scripts.map((script) => world.sh(script, "--skill", "demo").hint)).toEqual(scripts.map(() => null));
    expect(world.try("app", "touch /tmp/a.png; cp /tmp/a.png b.png").hint ?? "").not.toContain("private");
  });

  it("doesn't tell whether a protected path exists, also through a link", () => {
    const world = sandboxWorld({ files: FILES });
    fs.symlinkSync(".ssh", world.at("home/link"));
    for (const folder of [".ssh", "link"]) {
      const [there, absent] = ["id", "no"].map((name) => world.sh(`cat ~/${folder}/${name}`).hint.replace(`/${name}"`, ""));
      expect([there, there.includes("protected")]).toEqual([absent, true]);
    }
  });

  it("tells that a script in a skill's home was set aside", () => {
    const world = sandboxWorld();
    world.sh("echo true >~/run.sh", "--skill", "demo");
    expect(world.sh("sh ~/run.sh", "--skill", "demo").hint).toContain("keep only data");
  });

  it("in a draft points to the draft, and explains agent settings", () => {
    const world = sandboxWorld({ files: FILES });
    expect(world.try("app", "touch ~/out.docx").hint).toContain(`write it in "${world.at("app")}"`);
    expect(world.try("app", "echo x >.claude/settings.json").hint).toContain("Show the person the change");
  });

  it.skipIf(!has("overlays"))("explains an overlay's refusal to rename a folder", () => {
    const { hint } = sandboxWorld({ files: FILES }).try("app", 'node -e \'fs.renameSync("dir", "new")\'');
    expect(hint).toMatch(/`mv`.*drafts.method copy/);
  });

  it.skipIf(!has("chromium"))("tells Chromium's flag", () => {
    expect(sandboxWorld().sh("chromium --headless --dump-dom about:blank").hint).toContain("--no-sandbox");
  });

  it.skipIf(!has("libreoffice"))("says why LibreOffice fails beside a writable workspace", () => {
    const world = sandboxWorld({ files: FILES, sandbox: { workspaceAccess: "rw" } });
    expect(world.sh("soffice --headless --convert-to pdf notes.txt").hint).toContain("Unix sockets");
  });
});
