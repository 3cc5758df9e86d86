import { describe, expect, test } from "vitest";
import { appendEvent } from "../../src/guard/audit/events.js";
import { createWorld } from "../support/world.js";

async function loggedWorld() {
  const world = createWorld();
  const context = await world.context();
  const log = (event = {}) => appendEvent(context, { action: "exec", outcome: "ran", ...event });
  log({ subject: "文\0\ud800", details: { text: "\0\ud800" } });
  log({ outcome: "denied", skill: "a" });
  log({ skill: "a", countsAsUse: true });
  log({ action: "skill.run", skill: "b", countsAsUse: true, actor: "agent:main" });
  log({ skill: "b", countsAsUse: true });
  return { world, store: context.store, log };
}

describe("audit verify", () => {
  test("passes an empty log, odd text, a rolled-back event and concurrent writers", async () => {
    expect(createWorld().json("audit", "verify")).toMatchObject({ ok: true, events: 0 });
    const { world, store, log } = await loggedWorld();
    const abandoned = () => {
      log();
      throw new Error("abandoned");
    };
    expect(() => store.transaction(abandoned)).toThrow("abandoned");
    await Promise.all([1, 2, 3, 4].map(() => world.start(["exec", "--", "true"]).done));
    expect(world.json("audit", "verify")).toMatchObject({ ok: true, events: 13 });
  });

  test.each([
    ["a changed event", "UPDATE audit_events SET outcome = 'ran' WHERE seq = 2", "Event 2 was changed"],
    ["changed details", "UPDATE audit_events SET details = '{' WHERE seq = 5", "Event 5 was changed"],
    ["a removed event", "DELETE FROM audit_events WHERE seq = 3", "Event 3 is missing"],
    ["a cut-off tail", "DELETE FROM audit_events WHERE seq > 3", "cut off"],
    ["an emptied log", "DELETE FROM audit_events", "cut off"],
    ["a removed head", "DELETE FROM audit_head", "missing"],
    [
      "an added event",
      "INSERT INTO audit_events SELECT 6, at, actor, agent, session, action, outcome, skill, subject, details, hash FROM audit_events LIMIT 1",
      "last event",
    ],
  ])("fails on %s, also after more events", async (_name, sql, problem) => {
    const { world, store, log } = await loggedWorld();
    store.run(sql);
    expect(world.cli(["audit", "verify"])).toMatchObject({ status: 1, stdout: expect.stringContaining(problem) });
    log();
    expect(world.json("audit", "verify").ok).toBe(false);
    expect(world.cli(["audit", "list"]).status).toBe(0);
  });

  test("with an anchor, also fails on a log that was rewound together with its head", async () => {
    const { world, store, log } = await loggedWorld();
    const { head } = world.json("audit", "verify");
    log();
    expect(world.json("audit", "verify", "--anchor", head).ok).toBe(true);
    store.run("DELETE FROM audit_events WHERE seq > 3");
    store.run("UPDATE audit_head SET (seq, hash) = (SELECT seq, hash FROM audit_events WHERE seq = 3)");
    expect(world.json("audit", "verify", "--anchor", head).ok).toBe(false);
  });
});

test("events are filtered and paged, newest first, and uses are counted", async () => {
  const { world } = await loggedWorld();
  const listed = (...args) => world.json("audit", "list", ...args).events.map((event) => event.seq);
  expect(listed("--skill", "a")).toEqual([3, 2]);
  expect(listed("--skill", "b", "--action", "exec")).toEqual([5]);
  expect(listed("--actor", "agent:main")).toEqual([4]);
  expect([listed("--agent", "b"), listed("--since", "2999-01-01")]).toEqual([[], []]);
  expect(listed("--since", "1h", "--before", "5", "--limit", "2")).toEqual([4, 3]);
  expect(world.json("audit", "list", "--limit", "2").next).toBe(4);
  expect(world.json("audit", "list", "--since", "soon").error.code).toBe("invalid_input");
  expect(world.json("audit", "usage").skills).toMatchObject([
    { skill: "b", uses: 2 },
    { skill: "a", uses: 1 },
  ]);
});
