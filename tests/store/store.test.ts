import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { withPathLocks } from "../../src/core/store/locks.js";
import { Store } from "../../src/core/store/store.js";
import { tempDir } from "../support/temp.js";
import { createWorld } from "../support/world.js";

const FIRST = "CREATE TABLE t (a TEXT);";

it("migrates step by step, and keeps the old format whole when a step fails", () => {
  const file = path.join(tempDir(), "db");
  const old = new Store(file, [FIRST]);
  old.run("INSERT INTO t VALUES (?)", "kept");
  old.close();
  expect(() => new Store(file, [FIRST, "ALTER TABLE t ADD b TEXT; NONSENSE"])).toThrow();
  expect(new Store(file, [FIRST, "ALTER TABLE t ADD b TEXT"]).all("SELECT * FROM t")).toEqual([{ a: "kept", b: null }]);
});

it("refuses a newer format untouched", () => {
  const world = createWorld();
  const file = world.at("home/.skillmoat/skillmoat.db");
  const store = new Store(file);
  store.run("PRAGMA user_version = 999");
  store.get("PRAGMA wal_checkpoint(TRUNCATE)");
  const before = fs.readFileSync(file);
  expect(world.json("runs", "list").error.code).toBe("newer_format");
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});

it("keeps the state private", () => {
  const world = createWorld();
  world.cli(["runs", "list"]);
  expect([world.stateDir, `${world.stateDir}/skillmoat.db`].map((file) => fs.statSync(file).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

it("rolls back a nested transaction alone", () => {
  const store = new Store(path.join(tempDir(), "db"), [FIRST]);
  store.transaction(() => {
    store.run("INSERT INTO t VALUES ('outer')");
    expect(() => store.transaction(() => store.run("INSERT INTO t VALUES ('inner')") && store.run("NONSENSE"))).toThrow();
  });
  expect(store.all("SELECT a FROM t")).toEqual([{ a: "outer" }]);
});

it("makes a folder's lock wait for its parent's, but not for a neighbour's or a dead holder's", async () => {
  const store = new Store(path.join(tempDir(), "db"));
  store.run("INSERT INTO locks VALUES ('/', ?)", "2147483646:1");
  const order = [];
  let child;
  await withPathLocks(store, ["/a"], async () => {
    child = withPathLocks(store, ["/a/b"], () => order.push("child"));
    await withPathLocks(store, ["/ab"], () => order.push("neighbour"));
    order.push("parent");
  });
  await child;
  expect(order).toEqual(["neighbour", "parent", "child"]);
});

it("refuses a database that was cut to nothing, and leaves it as it is", () => {
  const world = createWorld();
  world.json("approvals", "allowlist", "add", "ls");
  fs.truncateSync(`${world.stateDir}/skillmoat.db`);
  const { status, json } = world.cli(["--json", "audit", "verify"]);
  expect([status, json.error.code, fs.statSync(`${world.stateDir}/skillmoat.db`).size]).toEqual([1, "store_corrupt", 0]);
});

it("checkpoints only under the write lock, which keeps the log short", () => {
  const file = path.join(tempDir(), "db");
  const store = new Store(file, ["CREATE TABLE t (text TEXT)"]);
  expect(store.get("PRAGMA wal_autocheckpoint")).toEqual({ wal_autocheckpoint: 0 });
  for (let count = 0; count < 200; count++) store.run("INSERT INTO t VALUES (?)", "x".repeat(100_000));
  expect([fs.statSync(`${file}-wal`).size < 5_000_000, fs.statSync(file).size > 15_000_000]).toEqual([true, true]);
  store.close();
});
