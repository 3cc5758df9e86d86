// Where each agent host keeps a project's conversations, and which records are actual messages. The same files also hold
// permissions, folders and file backups that are restored on resume, so only known kinds of record are kept.

import fs from "node:fs";
import path from "node:path";
import { isInside, statOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { isRecord } from "../../core/base/records.js";

type Fields = Record<string, unknown>;

export interface History {
  folder: string;
  /** Whether a file, by its path below the folder, is a conversation in this project. */
  isOwn(relative: string, firstBytes: () => string): boolean;
  /** The part of one record that may be written back to the real conversation, if any. */
  keptPart(record: Fields): Fields | undefined;
  /** A file by which the agent host knows that the folder is this project's. */
  marker?: { file: string; text: string };
}

const MAX_MARKER_BYTES = 8192;

const words = (text: string): Set<unknown> => new Set(text.trim().split(/\s+/));

function pickFields(record: Fields, keys: ReadonlySet<unknown>): Fields {
  return Object.fromEntries(Object.entries(record).filter(([key]) => keys.has(key)));
}

/** The folder in which a conversation began: the first `cwd` in the text, if there is one. */
function firstFolderIn(text: string): string | undefined {
  const quoted = /"cwd":("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/u.exec(text)?.[1];
  return quoted === undefined ? undefined : (JSON.parse(quoted) as string);
}

const CLAUDE_RECORDS = words("user assistant system attachment summary last-prompt custom-title ai-title tag");

export function claudeHistory(home: string, project: string): History {
  return {
    folder: path.join(home, "projects", project.replace(/[^a-z\d]/gi, "-")),
    // Projects share one folder if their paths differ only in punctuation or non-ASCII characters, so check where each
    // conversation began.
    isOwn: (file, firstBytes) =>
      /^[\w-]+(\/subagents\/[\w-]+)?\.jsonl$/.test(file) && isInside(project, firstFolderIn(firstBytes()) ?? project),
    keptPart: ({ permissionMode: _mode, ...record }) => (CLAUDE_RECORDS.has(record.type) ? record : undefined),
  };
}

const CODEX_RECORDS = words("response_item compacted token_usage_record");
const CODEX_EVENTS = words(`
  task_started task_complete turn_aborted item_completed token_count user_message agent_message agent_reasoning
  context_compacted thread_rolled_back thread_name_updated`);
const CODEX_HEADER = words(`
  id session_id timestamp account_scoped originator cli_version source thread_source model_provider history_mode history_base
  context_window forked_from_id parent_thread_id git`);

export function codexHistory(home: string, project: string): History {
  return {
    folder: path.join(home, "sessions"),
    isOwn: (file, firstBytes) => /^[\d/]+rollout-[\w-]+\.jsonl$/.test(file) && firstFolderIn(firstBytes()) === project,
    keptPart(record): Fields | undefined {
      const { type, payload } = record;
      if (!isRecord(payload)) return undefined;
      if (type === "session_meta") return { ...record, payload: { cwd: project, ...pickFields(payload, CODEX_HEADER) } };
      const isKept = type === "event_msg" ? CODEX_EVENTS.has(payload.type) : CODEX_RECORDS.has(type);
      return isKept ? record : undefined;
    },
  };
}

const GEMINI_MARKER = ".project_root";
const GEMINI_HEADER = words("sessionId projectHash startTime lastUpdated kind summary messages");
const GEMINI_RECORD = words("$patch $rewindTo id timestamp type content displayContent toolCalls thoughts tokens model");

/** Gemini names a history folder after its project, and adds a number if that name is taken. */
function geminiFolderName(home: string, project: string): string {
  const folders = [path.join(home, "tmp"), path.join(home, "history")].filter((folder) => statOf(folder)?.isDirectory());
  const taken = new Set<string>();
  for (const folder of folders) {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true }).filter((each) => each.isDirectory())) {
      const owner = readTextIfPresent(path.join(folder, entry.name, GEMINI_MARKER), MAX_MARKER_BYTES);
      if (owner?.trim() === project) return entry.name;
      taken.add(entry.name);
    }
  }
  const dashed = path
    .basename(project)
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-");
  const plain = dashed.replace(/^-|-$/g, "") || "project";
  let name = plain;
  for (let number = 1; taken.has(name); number++) name = `${plain}-${number}`;
  return name;
}

export function geminiHistory(home: string, project: string): History {
  const folder = path.join(home, "tmp", geminiFolderName(home, project));
  return {
    folder,
    isOwn: (file) => /^chats\/session-[\w-]+\.jsonl$/.test(file),
    keptPart: (record) =>
      isRecord(record.$set)
        ? { $set: pickFields(record.$set, GEMINI_HEADER) }
        : { ...pickFields(record, GEMINI_HEADER), ...pickFields(record, GEMINI_RECORD) },
    marker: { file: path.join(folder, GEMINI_MARKER), text: project },
  };
}
