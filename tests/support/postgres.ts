import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import pg from "pg";
import { vi } from "vitest";
import { findInitdb, has } from "./parts.js";

const initdb = findInitdb();
export const hasPostgres = has("postgresql");

const NOBODY = { uid: 65_534, gid: 65_534 };

/** A server in a temporary folder, reached only by a socket there. PostgreSQL won't run as root, so root runs it as nobody. */
export async function startPostgres() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "moat-pg-"));
  const user = process.getuid() === 0 ? NOBODY : {};
  if (user === NOBODY) fs.chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { LC_ALL: "C" }, stdio: "ignore" };
  execFileSync(initdb, ["-D", "data", "-U", "hub", "-A", "trust", "-E", "UTF8", "--no-sync"], { ...options, stdio: "pipe" });
  const server = spawn(path.join(path.dirname(initdb), "postgres"), ["-D", "data", "-k", folder, "-h", "", "-F"], options);
  const ended = once(server, "exit");
  const urlOf = (database) => `postgres://hub@${encodeURIComponent(folder)}/${database}`;
  async function run(sql) {
    const client = new pg.Client(urlOf("postgres"));
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }
  async function stop() {
    server.kill("SIGQUIT");
    await ended;
    fs.rmSync(folder, { recursive: true, force: true });
  }
  await vi
    .waitFor(() => run("SELECT 1"), { timeout: 60_000, interval: 100 })
    .catch(async (error) => {
      await stop();
      throw error;
    });
  let count = 0;
  return {
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `hub_${++count}`;
      await run(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    stop,
  };
}
