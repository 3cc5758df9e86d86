import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { MIGRATIONS } from "../../src/core/store/migrations.js";
import { Store } from "../../src/core/store/store.js";
import { HUB_MIGRATIONS } from "../../src/hub/store/migrations.js";
import { onlyIf } from "../support/parts.js";
import { readTree, tempDir } from "../support/temp.js";
import { createWorld, projectDir } from "../support/world.js";
import { sha256 } from "../support/zip.js";

describe.each(MIGRATIONS.map((_migration, index) => index + 1))("what format %i stored", (format) => {
  const text = fs.readFileSync(path.join(projectDir, `tests/compatibility/records/state-${format}.json`), "utf8");
  const recorded = JSON.parse(text);

  function restore() {
    const world = createWorld({ env: { OPENCLAW_WORKSPACE_DIR: "" } });
    const { schema, rows, files } = JSON.parse(text.replaceAll(recorded.root, world.root));
    world.write(files);
    for (const name of Object.keys(files)) fs.utimesSync(world.at(name), 1000, 1000);
    const store = new Store(`${world.stateDir}/skillmoat.db`, [schema.join(";\n"), ...Array(format - 1).fill("")]);
    store.run("PRAGMA foreign_keys = OFF");
    // Audit events keep their old paths, since their hashes cover them.
    for (const [table, content] of Object.entries({ ...rows, audit_events: recorded.rows.audit_events })) {
      for (const row of content)
        store.run(`INSERT INTO ${table} VALUES (${Object.keys(row).map(() => "?")})`, ...Object.values(row));
    }
    store.close();
    return { world, json: (...args) => world.cli(["--json", ...args], { cwd: world.workspace }).json, rows };
  }

  it("has the schema that its migrations still make", () => {
    const store = new Store(path.join(tempDir(), "db"), MIGRATIONS.slice(0, format));
    const made = store.all("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'");
    expect(made.map(({ sql }) => sql)).toEqual(recorded.schema);
  });

  it("opens whole, and can still be acted on", () => {
    const { world, json, rows } = restore();
    const queued = Object.keys(recorded.files).filter((name) => name.includes("/audit-queue/"));
    expect(json("audit", "verify")).toMatchObject({ ok: true, events: rows.audit_events.length + queued.length });
    expect(json("skills", "list").workspaceDir).toBe(world.workspace);
    expect(json("approvals", "show", rows.approval_requests[0].id).summary).toBe("id");
    expect(json("approvals", "check", "--", "uname").decision).toBe("allow");
    expect(json("sessions", "list").sessions).toMatchObject([{ key: "chat" }]);
    expect(json("gateway", "token", "list").tokens).toMatchObject([{ name: "laptop" }]);
    expect(JSON.stringify(json("secrets", "list"))).toContain("NOTES_KEY");
    expect(json("skills", "verify", "notes").integrity.status).toBe("intact");
    json("skills", "rollback", "notes");
    expect(json("skills", "read", "notes").content).toBe("First version.\n");
    expect(json("skills", "workshop", "apply", rows.proposals[0].id).status).toBe("applied");
    expect([json("undo").restored, fs.readFileSync(world.at("ws/inbox/项目资料.pdf"), "utf8")]).toEqual([1, "a file"]);
  });

  onlyIf(format >= 2, it)("keeps a draft that waits, and the way back from one that was applied", () => {
    const { world, json, rows } = restore();
    const waiting = rows.session_drafts[0].run_id;
    const applied = rows.runs.find(({ skill, status }) => skill === "" && status === "applied").id;
    // What the person saw had other paths, so they must look again.
    expect(json("runs", "diff", waiting).changes).toMatchObject([{ change: "added", diff: expect.stringContaining("+new") }]);
    expect([json("apply", waiting).status, json("undo", applied).status]).toEqual(["success", "success"]);
    expect(readTree(world.at("home/waiting"))).toEqual({ "other.txt": "before\n", "added.txt": "new\n" });
    expect(readTree(world.at("home/applied"))).toEqual({ "edited.txt": "before\n", "deleted.txt": "before\n" });
  });

  onlyIf(format >= 3, it)("keeps hosts, keys, connected agents and the events that waited", () => {
    const { world, json } = restore();
    expect(json("secrets", "list")).toMatchObject({
      hosts: [{ skill: "notes", host: "api.invalid" }],
      keys: [{ variable: "SYNC_TOKEN", placeholder: true }],
    });
    expect(json("audit", "list").events[0].subject).toContain("echo queued");
    // A backup is named after the file's path and content, which both moved. This one is empty: there was no file before.
    const settings = world.at("home/.gemini/settings.json");
    const backups = `${world.stateDir}/host-backups`;
    const name = `${sha256(settings).slice(0, 8)}-${sha256(fs.readFileSync(settings)).slice(0, 16)}-settings.json`;
    fs.renameSync(path.join(backups, fs.readdirSync(backups)[0]), path.join(backups, name));
    expect([json("connect", "gemini", "--remove").changed, fs.existsSync(settings)]).toEqual([true, false]);
    expect(JSON.parse(fs.readFileSync(`${world.stateDir}/hosts.json`, "utf8")).connections).toEqual([]);
  });
});

it("leaves the hub's released migration as it was", () => {
  expect(HUB_MIGRATIONS[0]).toBe(fs.readFileSync(path.join(projectDir, "tests/compatibility/records/hub-1.sql"), "utf8"));
});
