// Follows each guide's commands under real Claude Code. The model, the published skill and its package are stand-ins.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { wheel } from "../environments/support.js";
import { openHost } from "../hosts/support/host-box.js";
import { has } from "../support/parts.js";
import { openTerminal } from "../support/terminal.js";
import { projectDir, skillMd } from "../support/world.js";

const GUIDES = ["getting-started.md", "getting-started.zh-CN.md"];
const PYPDF = `class PdfWriter:
    text = ""
    def append(self, file): self.text += open(file).read()
    def write(self, file): open(file, "w").write(self.text)
`;
const MERGE_SCRIPT = `import pypdf, sys
writer = pypdf.PdfWriter()
for file in sys.argv[1:]: writer.append(file)
writer.write("merged.pdf")
`;

/** `scripts/check-package.mjs` runs the `npm` lines, in a fresh clone. */
function commandsOf(guide) {
  const blocks = fs.readFileSync(path.join(projectDir, "docs", guide), "utf8").matchAll(/^```sh\n(.*?)^```/gms);
  return [...blocks].flatMap(([, block]) => block.trim().split("\n")).map((line) => line.replace(/\s+#.*/, ""));
}

async function openReadersMachine() {
  const pypdf = wheel("pypdf", "1.0", { files: { "pypdf.py": PYPDF } });
  const files = {
    "home/scans/a.pdf": "first ",
    "home/scans/b.pdf": "second",
    "published/skills/pdf/SKILL.md": skillMd("pdf", "", "Run scripts/merge.py on the files.\n"),
    "published/skills/pdf/scripts/merge.py": MERGE_SCRIPT,
    [`wheels/${pypdf.file}`]: pypdf.bytes,
  };
  const box = await openHost("claude-code", { files });
  box.writeHome(".config/pip/pip.conf", `[global]\nno-index = true\nfind-links = ${box.at("wheels")}\n`);
  box.writeHome(".gitconfig", `[url "file://${box.at("published")}"]\ninsteadOf = https://github.com/anthropics/skills\n`);
  const commit = "git init -q && git add . && git -c user.name=CI -c user.email=ci@example.invalid commit -qm Skills";
  execFileSync("sh", ["-ec", commit], { cwd: box.at("published"), env: box.env });
  return box;
}

it("gives the same commands in both languages", () => {
  const [english, chinese] = GUIDES.map((guide) => commandsOf(guide).map((line) => line.replace(/^claude ".*"$/, "claude")));
  expect(chinese).toEqual(english);
});

it.skipIf(!has("bubblewrap", "claude-code", "git", "pip", "tmux"))(
  "merges the PDFs under the agent and by hand, and undoes both",
  { timeout: 400_000 },
  async () => {
    const box = await openReadersMachine();
    const mergedFile = box.inHome("scans/merged.pdf");
    const merged = () => (fs.existsSync(mergedFile) ? fs.readFileSync(mergedFile, "utf8") : "none");
    const questions = [];

    async function askAgent(prompt) {
      const { ours } = box.host;
      const setUp = ours("skill_setup", { name: "pdf", pip: ["pypdf"] });
      let baseDir;
      let apply;
      // A headless host shows no form, so the yes is given from outside and the call is repeated.
      function approveAndRepeat(step) {
        const [request] = box.json("approvals", "list").pending;
        questions.push({ kind: request.kind, merged: merged() });
        box.json("approvals", "resolve", request.id, "allow-once");
        return step;
      }
      const script = [
        ours("skill_read", { name: "pdf" }),
        (read) => {
          baseDir = JSON.parse(read).baseDir;
          return setUp;
        },
        () => approveAndRepeat(setUp),
        () => ours("exec", { skill: "pdf", command: `python ${baseDir}/scripts/merge.py *.pdf` }),
        (ran) => {
          apply = ours("run_apply", { id: JSON.parse(ran).draft.id });
          return apply;
        },
        () => approveAndRepeat(apply),
      ];
      const { sent } = await box.run(script, { prompt, flags: [] });
      expect(sent).toContain("About pdf");
    }

    async function applyOnTerminal() {
      const terminal = openTerminal(box, ["apply"]);
      await terminal.answer(/merged\.pdf.*\[y\]/s, "y");
      expect((await terminal.ended()).status).toBe(0);
    }

    const changes = [];
    for (const command of commandsOf(GUIDES[0]).filter((line) => !line.startsWith("npm "))) {
      const before = merged();
      if (command.startsWith("cd ~/")) box.project = box.inHome(command.slice("cd ~/".length));
      else if (command.startsWith("claude ")) await askAgent(JSON.parse(command.slice("claude ".length)));
      else if (command === "skillmoat apply") await applyOnTerminal();
      else execFileSync("sh", ["-ec", command], { cwd: box.project, env: box.env, stdio: "pipe" });
      if (merged() !== before) changes.push([command, merged()]);
    }

    expect(questions).toEqual([
      { kind: "packages", merged: "none" },
      { kind: "draft", merged: "none" },
    ]);
    expect(changes).toEqual([
      [expect.stringMatching(/^claude /), "first second"],
      ["skillmoat undo", "none"],
      ["skillmoat apply", "first second"],
      ["skillmoat undo", "none"],
    ]);
    expect(fs.readdirSync(box.project).filter((name) => name !== ".claude")).toEqual(["a.pdf", "b.pdf"]);
  },
);
