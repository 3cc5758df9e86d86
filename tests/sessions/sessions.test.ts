import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openSession } from "../../src/agents/sessions/session.js";
import { slashCommands } from "../../src/agents/sessions/slash-commands.js";
import { invoke } from "../../src/operations/invoke.js";
import { skillsRead } from "../../src/operations/skills/operations.js";
import { eventually, scriptedNode, startGateway } from "../support/gateway.js";
import { createWorld, skillMd } from "../support/world.js";

const skill = (name, header) => ({ [`ws/skills/${name}/SKILL.md`]: skillMd(name, header) });
const gated = (name, gates) => skill(name, `metadata: ${JSON.stringify({ openclaw: gates })}`);
const described = (text) => `---\nname: a\ndescription: ${text}\n---\n`;

/** `pushed` waits for a change that arrives by itself, without anyone asking for the snapshot. */
async function open(world, key = "main") {
  await world.context();
  const interaction = { notice: (text) => world.notices.push(text) };
  const session = await openSession(world.runtime, { principal: { kind: "agent", agentId: "main" }, session: key, interaction });
  const changes = [];
  session.onChange((snapshot) => changes.push(snapshot));
  const pushed = (text) => vi.waitFor(() => expect(changes.at(-1)?.prompt).toMatch(text), 10_000);
  return { session, changes, pushed };
}

afterEach(() => vi.restoreAllMocks());

describe.each([
  ["watching", {}],
  ["polling", { watchPolling: true }],
])("%s", (_name, load) => {
  const config = { skills: { load } };

  test("sees atomic saves, again and again", async () => {
    const world = createWorld({ files: skill("a"), config });
    const { pushed } = await open(world);
    for (const text of ["first edit", "second edit"]) {
      world.write({ "ws/skills/a/.draft": described(text) });
      fs.renameSync(world.at("ws/skills/a/.draft"), world.at("ws/skills/a/SKILL.md"));
      await pushed(text);
    }
  });

  test("sees a root that appears later, and a skill deep inside it", async () => {
    const world = createWorld({ config });
    const { pushed } = await open(world);
    world.write({ "ws/.agents/skills/a/SKILL.md": described("late root") });
    await pushed("late root");
    world.write({ "ws/.agents/skills/team/deep/b/SKILL.md": skillMd("b") });
    await pushed("About b");
  });

  test.each(["ws/skills/team/a", "ws/skills/team", "ws/skills"])("keeps watching after %s is swapped", async (folder) => {
    const file = "ws/skills/team/a/SKILL.md";
    const world = createWorld({ files: { [file]: described("old") }, config });
    const { pushed } = await open(world);
    fs.renameSync(world.at(folder), world.at("aside"));
    world.write({ [file]: described("swapped") });
    await pushed("swapped");
    world.write({ [file]: described("edited since") });
    await pushed("edited since");
  });
});

test("a burst of edits is one change, and other files are none", async () => {
  const world = createWorld({ files: skill("a"), config: { skills: { load: { watchDebounceMs: 1000 } } } });
  const { changes, pushed } = await open(world);
  for (let edit = 0; edit < 5; edit++) {
    world.write({ "ws/skills/a/SKILL.md": described(`edit ${edit}`), "ws/skills/a/notes.md": `${edit}` });
    await sleep(60);
  }
  await pushed("edit 4");
  expect(changes).toHaveLength(1);
});

test("one session's fault does not keep a change from the others", async () => {
  const world = createWorld({ files: skill("a") });
  const [faulty, sound] = [await open(world, "one"), await open(world, "two")];
  faulty.session.onChange(() => {
    throw new Error("its client is gone");
  });
  world.write({ "ws/skills/a/SKILL.md": described("edited") });
  await sound.pushed("edited");
  expect(world.notices).toContain("Skills could not be refreshed: its client is gone");
});

test("watches are per skill, shared by sessions, and gone with the last one", async () => {
  const extras = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`ws/skills/a/docs/${index}/f.md`, ""]));
  const world = createWorld({ files: { ...skill("a"), ...extras } });
  const watch = vi.spyOn(fs, "watch");
  const sessions = await Promise.all(["x", "y", "z"].map((key) => open(world, key)));
  const watched = watch.mock.calls.map(([folder]) => folder).filter((folder) => folder.startsWith(world.workspace));
  expect(watched).toEqual([world.at("ws/skills"), world.at("ws/skills/a")]);
  const closing = vi.spyOn(watch.mock.results[0].value, "close");
  for (const { session } of sessions) {
    expect(closing).not.toHaveBeenCalled();
    session.close();
  }
  expect(closing).toHaveBeenCalled();
});

test("falls back to polling when the system has no more watches", async () => {
  const world = createWorld({ files: skill("a") });
  vi.spyOn(fs, "watch").mockImplementation(() => {
    throw Object.assign(new Error("limit reached"), { code: "ENOSPC" });
  });
  const { pushed } = await open(world);
  world.write({ "ws/skills/a/SKILL.md": described("polled") });
  await pushed("polled");
  expect(world.notices).toEqual([expect.stringContaining("polled instead")]);
});

test("with watch off, an edit waits for the next session", async () => {
  const world = createWorld({ files: skill("a"), config: { skills: { load: { watch: false } } } });
  const { session } = await open(world);
  world.write({ "ws/skills/a/SKILL.md": described("edited") });
  expect((await (await open(world, "next")).session.snapshot()).prompt).toContain("edited");
  expect((await session.snapshot()).prompt).not.toContain("edited");
});

test("installing a program leaves an open session's snapshot as it is", async () => {
  const world = createWorld({ files: gated("a", { requires: { bins: ["late-tool"] } }) });
  await sleep(50);
  const { session } = await open(world);
  const before = await session.snapshot();
  fs.writeFileSync(world.at("bin/late-tool"), "", { mode: 0o755 });
  await sleep(1100);
  const later = await open(world, "agent:main:main");
  expect((await later.session.snapshot()).skills).toContain("a");
  expect(await session.snapshot()).toBe(before);
});

test("a skill taken off the allowlist is refused at once, and the snapshot follows", async () => {
  const world = createWorld({ files: { ...skill("a"), ...skill("b") } });
  const { session, changes } = await open(world);
  world.setConfig({ agents: { list: [{ id: "main", skills: ["b"] }] } });
  await expect(invoke(await session.context(), skillsRead, { name: "a" })).rejects.toMatchObject({ code: "skill_not_allowed" });
  await vi.waitFor(() => expect(changes.at(-1)?.skills).toEqual(["b"]), 10_000);
});

test("a saved session resumes with the same bytes, or with what changed meanwhile, and can be ended", async () => {
  const world = createWorld({ files: skill("a") });
  const resume = async () => {
    (await open(world, "nightly")).session.close();
    await world.runtime.close();
    return world.json("sessions", "show", "nightly");
  };
  const first = await resume();
  expect(first.commands).toContainEqual({ name: "hello_world", skill: "hello-world" });
  expect(await resume()).toEqual(first);
  world.write(skill("b"));
  expect(await resume()).toMatchObject({ startedAt: first.startedAt, skills: expect.arrayContaining(["a", "b"]) });
  expect(world.cli(["sessions", "end", "nightly"]).status).toBe(0);
  expect(world.json("sessions", "list").sessions).toEqual([]);
  expect(world.json("sessions", "show", "nightly").error.code).toBe("session_not_found");
});

test("a node adds its platform, programs and skills while it is connected", async () => {
  const files = {
    ...skill("notes"),
    ...gated("on-node", { os: ["aix"], requires: { bins: ["memo"] } }),
    ...gated("split", { os: ["aix"], requires: { bins: ["sh"] } }),
  };
  const world = createWorld({ files, config: { skills: { allowBundled: ["none"] } } });
  const { session, changes, pushed } = await open(world);
  const skills = [{ name: "notes", text: skillMd("notes", "", "Over there.") }];
  const { socket } = await scriptedNode(await startGateway(world), "Studio", { platform: "aix", programs: ["memo"], skills });
  await pushed("<location>node://Studio/skills/notes/SKILL.md</location>");
  expect(changes.at(-1).skills).toEqual(["notes", "on-node", "studio-notes"]);
  expect((await invoke(await session.context(), skillsRead, { name: "studio-notes" })).content).toBe("Over there.");
  socket.close();
  await eventually(() => expect(changes.at(-1).skills).toEqual(["notes"]));
});

test("slash names are short, plain and distinct", () => {
  const skills = ["My-Skill", "my skill", "help", "天气", "翻译", "x".repeat(40), "x".repeat(41)].map((name) => ({
    name,
    userInvocable: true,
  }));
  const names = slashCommands([...skills, { name: "hidden", userInvocable: false }], ["help"]).map(({ name }) => name);
  expect(names).toEqual(["my_skill", "my_skill_2", "help_2", "skill", "skill_2", "x".repeat(32), `${"x".repeat(30)}_2`]);
});
