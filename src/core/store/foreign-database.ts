import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type Database from "libsql";
import { invalid, messageOf } from "../base/errors.js";
import { openDatabase } from "./driver.js";

/** One row from another program's database, if the table is there. A copy is read, since opening the file could change it. */
export function readForeignRow<Row>(file: string, sql: string): Row | undefined {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "skillmoat-import-"));
  const copy = path.join(folder, "copy.db");
  let database: Database.Database | undefined;
  try {
    for (const ending of ["", "-wal"]) if (fs.existsSync(file + ending)) fs.copyFileSync(file + ending, copy + ending);
    // The driver keeps a closed database's file open until its statements are collected, and Windows can't remove an open file.
    // So the copy is attached instead of opened: detaching closes its file at once.
    database = openDatabase(":memory:");
    database.prepare("ATTACH ? AS other").run([copy]);
    try {
      return database.prepare(sql).all([])[0] as Row | undefined;
    } finally {
      database.exec("DETACH other");
    }
  } catch (error) {
    if (messageOf(error).includes("no such table")) return undefined;
    throw invalid(
      "unreadable_database",
      `${file} could not be read: ${messageOf(error)}.`,
      "Stop the program that owns it, then try again.",
    );
  } finally {
    database?.close();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
