// What a user first does with this system's own sandbox. Nothing here is particular to Linux, so a Mac runs it on Seatbelt.
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { has } from "../support/parts.js";
import { sandboxWorld, succeeding } from "./world.js";

const NO_ENGINES = { "bin/docker": "#!/bin/sh\nexit 1\n", "bin/podman": "#!/bin/sh\nexit 1\n" };
const isMac = process.platform === "darwin";

describe.skipIf(!isMac && !has("bubblewrap", "git", "python"))("the system's own sandbox", () => {
  it("passes its self-test", () => {
    const { selfTest, findings } = sandboxWorld({ files: NO_ENGINES }).json("doctor");
    expect(findings.filter(({ code }) => code.startsWith("sandbox_"))).toEqual([]);
    expect(selfTest.map(({ ok }) => ok)).toEqual(Array(7).fill(true));
  });

  it("runs the main job", () => {
    const world = sandboxWorld({ files: { "home/Downloads/项目资料.pdf": "text" } });
    const { run, moved } = world.json("run", "download_archiver", "--target_dir", "~/Downloads", "--apply");
    expect([run.sandbox, moved]).toEqual([isMac ? "seatbelt" : "bubblewrap", 1]);
    world.cli(["undo"]);
    expect(fs.readdirSync(world.at("home/Downloads"))).toEqual(["项目资料.pdf"]);
  });

  it("keeps a draft's changes from the real folder until they are applied", () => {
    const world = sandboxWorld({ files: { "home/thesis/notes.txt": "before\n" } });
    const read = () => fs.readFileSync(world.at("home/thesis/notes.txt"), "utf8");
    const { draft } = world.try("home/thesis", "echo after > notes.txt");
    expect([draft.counts.modified, read()]).toEqual([1, "before\n"]);
    world.cli(["apply", draft.id]);
    expect(read()).toBe("after\n");
  });

  it.each([
    ["temporary files", 'file=$(mktemp) && echo ok > "$file" && cat "$file"'],
    ["a here-document", "cat <<END\nok\nEND"],
    ["git", "git init -q repo && git -C repo status --short && echo ok"],
    [
      "Python's locks and media types",
      "python3 -c 'import mimetypes, multiprocessing; multiprocessing.Lock(); mimetypes.init(); print(\"ok\")'",
    ],
    ["a terminal of its own", "python3 -c 'import os; os.openpty(); print(\"ok\")'"],
  ])("has %s", (_, script) => {
    expect(sandboxWorld().sh(script)).toMatchObject({ exitCode: 0, stdout: "ok\n" });
  });

  it("keeps the user's files and a skill's folder from a command", () => {
    const world = sandboxWorld({ files: { "home/.ssh/id": "key", "home/diary": "text" } });
    const attempts = succeeding(
      `cat ${world.home}/.ssh/id`,
      `cat ${world.home}/diary`,
      `echo x >> ${world.skill}/SKILL.md`,
      "true",
    );
    expect(world.sh(attempts).stdout).toBe("true\n");
  });
});
