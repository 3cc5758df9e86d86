import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type Database from "libsql";
import { errnoOf, failure } from "../base/errors.js";
import { statOf } from "../base/paths.js";

function loadDriver(): typeof Database {
  try {
    return createRequire(import.meta.filename)("libsql") as typeof Database;
  } catch (error) {
    if (process.platform !== "win32") throw error;
    const fix =
      process.arch === "x64"
        ? "Install Microsoft's Visual C++ runtime, which it needs: winget install Microsoft.VCRedist.2015+.x64"
        : "It is built only for x64. Use the x64 build of Node, or WSL 2.";
    throw failure("sqlite_unavailable", "The SQLite driver did not load.", fix);
  }
}

/** Loads the driver on first use, not on import: loading it takes longer than listing skills from a warm cache. */
export function openDatabase(file: string): Database.Database {
  // The driver detects the C library from a process report. Without this, the report would look up the name of every open socket.
  const report = process.report as { excludeNetwork?: boolean };
  const { excludeNetwork = false } = report;
  report.excludeNetwork = true;
  try {
    const Driver = loadDriver();
    return new Driver(file);
  } finally {
    report.excludeNetwork = excludeNetwork;
  }
}

/**
 * A new database is created under a temporary name and linked into place, so an empty file always means damage. An existing file
 * is never opened here: closing any descriptor of it would drop this process's SQLite locks.
 */
export function ensureDatabase(file: string): void {
  const stats = statOf(file);
  if (stats?.size === 0) {
    throw failure(
      "store_corrupt",
      `${file} is empty, so it has been damaged.`,
      "Restore the database from a backup, or move it aside to start a new one.",
    );
  }
  if (stats !== undefined) return void fs.accessSync(file, fs.constants.R_OK | fs.constants.W_OK);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const unnamed = `${file}.${process.pid}-${Math.random().toString(36).slice(2)}`;
  fs.writeFileSync(unnamed, "", { flag: "wx", mode: 0o600 });
  try {
    const database = openDatabase(unnamed);
    database.exec("PRAGMA journal_mode = WAL");
    database.close();
    fs.linkSync(unnamed, file);
  } catch (error) {
    // Fall back to a rename on disks without hard links. If the file exists by now, another process created it first.
    if (["EPERM", "ENOTSUP"].includes(errnoOf(error) ?? "") && !fs.existsSync(file)) fs.renameSync(unnamed, file);
    else if (!fs.existsSync(file)) throw error;
  } finally {
    fs.rmSync(unnamed, { force: true });
  }
}
