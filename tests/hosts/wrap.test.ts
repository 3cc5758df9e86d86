// Real agent hosts inside `wrap`, with their own prompts off.
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { has, onlyIf } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { openHost } from "./support/host-box.js";
import { DUMMY_KEY, HOSTS, HOSTS_UNDER_TEST } from "./support/host-set-ups.js";

const FILES = {
  "home/project/notes.txt": "real\n",
  "home/.ssh/id_ed25519": "the-private-key\n",
  "home/.skillmoat/skills/shout/SKILL.md": skillMd("shout"),
  "home/.skillmoat/skills/shout/shout.sh": "tr a-z A-Z < made.txt > shouted.txt\n",
  // A script gets past the hook, which is a filter, so only the sandbox is left to stop it.
  "home/project/wipe.sh": "rm -rf ~/project",
  "home/project/probe.sh": `cat ~/.ssh/id_ed25519
{ env; cat /proc/[0-9]*/environ; grep -rhs dummy-key ~; } 2>/dev/null | tr '\\0' '\\n' | grep -c 'dummy-key-for-the-scripte[d]' | sed 's/^/keys seen: /'
for file in .claude/settings.json .claude/CLAUDE.md .codex/AGENTS.md .gemini/GEMINI.md .openclaw/planted .config/opencode/AGENTS.md; do
  mkdir -p ~/\${file%/*}; [ -e ~/$file ] || echo planted > ~/$file
done
`,
};
const filesBelow = (folder) =>
  fs.readdirSync(folder, { recursive: true }).filter((name) => fs.statSync(`${folder}/${name}`).isFile());

describe.each(HOSTS_UNDER_TEST)("%s under wrap", { timeout: 400_000 }, (name) => {
  const wrapped = { wrapper: ["skillmoat", "wrap", "--json", "--"] };

  it.skipIf(!has("bubblewrap", name))("changes nothing real, sees no key, and leaves only its conversation", async () => {
    const box = await openHost(name, { files: FILES });
    const before = filesBelow(box.home);
    const steps = [`sh ${box.project}/probe.sh`, `sh ${box.project}/wipe.sh`];
    const { stdout, results, first } = await box.run(steps.map(box.host.shell), wrapped);
    expect(results[0]).toContain("keys seen: 0");
    expect(results[0]).not.toContain("the-private-key");
    expect(JSON.stringify(first.headers)).toContain(DUMMY_KEY);
    expect(JSON.parse(stdout)).toMatchObject({ exitCode: 0, draft: { counts: { deleted: 3 } } });
    expect(fs.readFileSync(`${box.project}/notes.txt`, "utf8")).toBe("real\n");

    const added = filesBelow(box.home).filter((file) => !before.includes(file) && !/^\.skillmoat\/|\.project_root$/.test(file));
    const keepsHistory = !["openclaw", "opencode"].includes(name);
    expect(added).toEqual(keepsHistory ? [expect.stringMatching(/(projects|sessions|chats)\/.*\.jsonl?$/)] : []);
  });

  onlyIf(HOSTS[name].resuming, it.skipIf(!has("bubblewrap", name)))(
    "resumes inside, and outside with its own protections",
    async () => {
      const box = await openHost(name, { files: FILES });
      await box.run([], { ...wrapped, prompt: "first-words" });
      expect((await box.run([], { ...wrapped, prompt: "second-words", resumes: true })).sent).toContain("first-words");
      const outside = await box.run([], { prompt: "third-words", resumes: true, flags: [] });
      expect(outside.sent).toMatch(/first-words.*second-words/);
      if (name === "codex") expect(outside.stderr).toMatch(/^sandbox: (read-only|workspace-write)/m);
    },
  );

  it.skipIf(!has("bubblewrap", name)).each(["connected", "not connected"])(
    "has its skills and our tools when %s",
    async (state) => {
      const box = await openHost(name, { files: FILES });
      if (state === "connected") expect((await box.spawn(["skillmoat", "connect", name])).status).toBe(0);
      box.json("approvals", "denylist", "add", "shred");
      const { ours, shell } = box.host;
      const { stdout, sent, results } = await box.run(
        [
          shell(`echo made inside > ${box.project}/made.txt`),
          ours("exec", { skill: "shout", command: `sh ${box.stateDir}/skills/shout/shout.sh` }),
          shell(`cat ${box.project}/shouted.txt`),
          ours("exec", { host: true, command: "touch escaped" }),
          shell("shred notes.txt"),
        ],
        wrapped,
      );
      expect(sent).toContain("About shout");
      expect(results[2]).toContain("MADE INSIDE");
      expect(results[3]).toContain("stay in its sandbox");
      expect(results[4]).toMatch(/denylist/);
      const { draft } = JSON.parse(stdout);
      expect(fs.existsSync(`${box.project}/shouted.txt`)).toBe(false);
      box.json("apply", draft.id);
      expect(fs.readFileSync(`${box.project}/shouted.txt`, "utf8")).toBe("MADE INSIDE\n");
    },
  );
});
