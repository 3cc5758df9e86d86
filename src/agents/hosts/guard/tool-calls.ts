// What a call of an agent host's own tool would do. Agent hosts, and other servers' file tools, use similar names.
import { invalid } from "../../../core/base/errors.js";
import { shellQuote } from "../../../core/base/inert-text.js";
import { resolveUserPath, slashedPath } from "../../../core/base/paths.js";
import type { Machine } from "../../../core/config/machine.js";
import type { ShellLanguage } from "../../../guard/policy/analysis.js";
import type { HookedAgentHost } from "../names.js";
import { optionalText } from "./events.js";
import { type FileUse, matchingFiles, patchedFiles } from "./file-uses.js";

export interface ShellCall {
  kind: "shell";
  command: string;
  cwd: string;
  language: ShellLanguage;
}

export type ToolCall =
  | ShellCall
  | { kind: "skill"; name: string; args: string }
  | { kind: "files"; uses: FileUse[] }
  | { kind: "reconfigure"; action: string };

const OWN_TOOL = /^(mcp__skillmoat__|mcp_skillmoat_|skillmoat_)/;
const SHELL = /^(bash|powershell|shell|shell_command|exec|exec_command|run_shell_command)$/i;
const SKILL = /^(skill|activate_skill)$/i;
const WRITES = /write|edit|replace|patch|create|delete|remove|move|rename/i;
const SEARCHES = /^(grep|grep_search|search_file_content|read_many_files)$/i;
const LISTS = /^(glob|ls|list|list_directory)$/i;
const PATH_KEYS = ["file_path", "filePath", "path", "notebook_path", "absolute_path", "dir_path", "source", "destination"];
const PATH_LIST_KEYS = ["paths", "include"];

/** Whether a tool is one of skillmoat's. The guard passes those, since the MCP server judges and audits their calls itself. */
export function isOwnTool(tool: string): boolean {
  return OWN_TOOL.test(tool);
}

function commandIn(tool: string, input: Record<string, unknown>): string | undefined {
  const given = input.command ?? input.cmd;
  // OpenClaw's `process` types into a command that is still running, which may be a shell.
  if (tool === "process") return optionalText(input.data ?? input.literal ?? input.text);
  if (tool === "Monitor") return optionalText(given);
  if (!SHELL.test(tool)) return undefined;
  if (Array.isArray(given)) return given.map((word) => shellQuote(String(word))).join(" ");
  if (typeof given === "string") return given;
  throw invalid("invalid_hook_input", `The call of ${tool} has no command.`, "Give the command as text.");
}

function accessOf(tool: string): FileUse["access"] {
  if (WRITES.test(tool)) return "write";
  return LISTS.test(tool) ? "list" : "read";
}

/** On Windows only Claude Code's Bash tool is sure to be bash. Codex reports PowerShell under that name too. */
export function languageOf(agentHost: HookedAgentHost, tool: string, platform: NodeJS.Platform): ShellLanguage {
  if (/^powershell$/i.test(tool)) return "unparsed";
  return platform !== "win32" || (agentHost === "claude-code" && tool === "Bash") ? "bash" : "unparsed";
}

export function toolCallOf(
  agentHost: HookedAgentHost,
  tool: string,
  input: Record<string, unknown>,
  { cwd, homeDir, platform }: Machine,
): ToolCall {
  const command = commandIn(tool, input);
  if (command !== undefined) {
    const folder = optionalText(input.workdir ?? input.dir_path ?? input.directory) ?? ".";
    return {
      kind: "shell",
      command,
      cwd: resolveUserPath(folder, homeDir, cwd),
      language: languageOf(agentHost, tool, platform),
    };
  }
  if (SKILL.test(tool))
    return { kind: "skill", name: String(input.skill ?? input.name).replace(/^\//, ""), args: optionalText(input.args) ?? "" };
  const action = String(input.action);
  const reconfigures = tool === "gateway" && /^config\.(apply|patch|set)/.test(action);
  if (reconfigures || (tool === "skill_workshop" && action === "apply")) return { kind: "reconfigure", action };

  const named = PATH_KEYS.flatMap((key) => optionalText(input[key]) ?? []);
  if (/patch/i.test(tool)) named.push(...patchedFiles(String(input.command ?? input.input ?? input.patchText ?? input.patch)));
  const patterns = PATH_LIST_KEYS.flatMap((key) => (Array.isArray(input[key]) ? input[key].map(String) : []));
  const whole = SEARCHES.test(tool);
  if (whole && named.length + patterns.length === 0) named.push(".");
  // OpenClaw's file tools drop a leading @.
  const resolve = (file: string): string => resolveUserPath(slashedPath(file.trim().replace(/^@(?=[/~.])/, "")), homeDir, cwd);
  const files = [...named.map(resolve), ...patterns.map(resolve).flatMap(matchingFiles)];
  return { kind: "files", uses: files.map((file) => ({ file, access: accessOf(tool), whole })) };
}
