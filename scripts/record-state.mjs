// Makes the state fixture of the current database format, by using the built command as a user would. Run it once for each
// release that adds a migration. An existing fixture is never replaced.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import Database from "libsql";
import { projectDir } from "./build-state.mjs";

/** The test moves the state from here to a folder of its own. */
const root = "/tmp/skillmoat-fixture";
fs.mkdirSync(root);
process.once("exit", () => fs.rmSync(root, { recursive: true }));
for (const part of ["package.json", "dist", "skills"])
  fs.cpSync(path.join(projectDir, part), `${root}/package/${part}`, { recursive: true });
fs.symlinkSync(path.join(projectDir, "node_modules"), `${root}/package/node_modules`);

function write(name, text) {
  fs.mkdirSync(path.dirname(`${root}/user/${name}`), { recursive: true });
  fs.writeFileSync(`${root}/user/${name}`, text);
  fs.utimesSync(`${root}/user/${name}`, 1000, 1000);
}

function skillmoat(command, { input, exitCode = 0 } = {}) {
  const options = { cwd: `${root}/user/ws`, env: { HOME: `${root}/user/home`, PATH: "/usr/bin:/bin" }, input, encoding: "utf8" };
  const words = Array.isArray(command) ? command : command.split(" ");
  const { status, stdout } = spawnSync(process.execPath, [`${root}/package/dist/cli.cjs`, "--json", ...words], options);
  if (status !== exitCode) throw new Error(`${command} exited ${status}: ${stdout}`);
  return JSON.parse(stdout);
}

const notes = (body) =>
  `---\nname: notes\ndescription: 记笔记\nmetadata: { openclaw: { primaryEnv: NOTES_KEY } }\n---\n${body}\n`;
write("ws/inbox/项目资料.pdf", "a file");
write("source/notes/SKILL.md", notes("First version."));
skillmoat("trust");
// Use copy drafts: they are plain files, which a fixture can hold.
skillmoat("config set drafts.method copy");
for (const name of ["applied/edited.txt", "applied/deleted.txt", "waiting/other.txt"]) write(`home/${name}`, "before\n");
const edit = "echo after >edited.txt; echo new >added.txt; rm -f deleted.txt";
skillmoat(["apply", skillmoat(["try", "--folder", "../home/applied", "--command", edit]).draft.id]);
// This draft only adds a file. If it changed one, the copy that the test restores would count as edited since.
skillmoat(["exec", "--session", "drafting", "--folder", "../home/waiting", "--command", "echo new >added.txt"]);
skillmoat("run download_archiver --target_dir inbox --apply");
skillmoat("skills install ../source/notes");
write("source/notes/SKILL.md", notes("Second version."));
skillmoat("skills update notes");
skillmoat("secrets set NOTES_KEY", { input: "a-value-for-the-fixture" });
skillmoat('config set skills.entries.notes.apiKey {source:"store",id:"NOTES_KEY"}');
skillmoat("skills grant notes");
skillmoat("secrets set notes --env SYNC_TOKEN --allow-host api.invalid", { input: "another-value-for-the-fixture" });
skillmoat("connect gemini");
skillmoat("approvals allowlist add /usr/bin/uname");
skillmoat("exec -- id", { exitCode: 4 });
skillmoat("skills workshop propose-create --name standup --description Drafts --proposal -", { input: "Draft it.\n" });
skillmoat("agent -m /help --session chat");
skillmoat("gateway token create agent --name laptop");
// Last, since the next event would take this one out of the audit queue.
const event = { hook_event_name: "BeforeTool", tool_name: "run_shell_command", tool_input: { command: "echo queued" } };
skillmoat("hook gemini", { input: JSON.stringify(event) });

const database = new Database(`${root}/user/home/.skillmoat/skillmoat.db`);
const query = (sql) => database.prepare(sql).all();
const [{ user_version: format }] = query("PRAGMA user_version");
const objects = query("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'");
const rows = Object.fromEntries(
  objects.filter(({ type }) => type === "table").map(({ name }) => [name, query(`SELECT * FROM ${name}`)]),
);
const files = fs
  .readdirSync(`${root}/user`, { recursive: true })
  .filter((name) => fs.statSync(`${root}/user/${name}`).isFile() && !/\/(cache|sandboxes)\/|skillmoat\.db/.test(name))
  .map((name) => [name, fs.readFileSync(`${root}/user/${name}`, "utf8")]);
const fixture = { format, root: `${root}/user`, schema: objects.map(({ sql }) => sql), rows, files: Object.fromEntries(files) };
fs.writeFileSync(
  path.join(projectDir, `tests/compatibility/records/state-${format}.json`),
  `${JSON.stringify(fixture, null, 1)}\n`,
  { flag: "wx" },
);
