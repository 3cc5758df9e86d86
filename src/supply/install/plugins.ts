// Claude Code's plugins, which give names to groups of a repository's skills.
import { posix } from "node:path";
import * as v from "valibot";
import { decodeText } from "../../core/base/decode-text.js";
import { toSkillmoatError } from "../../core/base/errors.js";
import { parseJson5 } from "../../core/base/json5.js";
import type { BundleFile } from "../../skills/scan/bundle.js";

export interface Plugin {
  name: string;
  /** The plugin's skill folders, or folders that contain them. */
  folders: string[];
  /** The plugin's repository, if it is not in this one. */
  elsewhere?: string | undefined;
}

const Paths = v.optional(v.union([v.string(), v.array(v.string())]));
const PluginFile = v.object({ name: v.string(), skills: Paths });
const Remote = v.object({ repo: v.optional(v.string()), url: v.optional(v.string()) });
const Marketplace = v.object({
  metadata: v.optional(v.object({ pluginRoot: v.optional(v.string()) })),
  plugins: v.array(v.object({ ...PluginFile.entries, source: v.optional(v.union([v.string(), Remote]), ".") })),
});

export function isPluginFile(path: string): boolean {
  return /(?:^|\/)\.claude-plugin\/(?:marketplace|plugin)\.json$/.test(path);
}

function folderAt(...parts: string[]): string {
  return posix.join(...parts, ".").replace(/^\.$/, "");
}

function pluginsInFile({ path, bytes }: BundleFile): Plugin[] {
  const top = posix.dirname(posix.dirname(path));
  const reading = parseJson5(decodeText(bytes, path).text);
  if ("fault" in reading) throw new Error(reading.fault);
  if (path.endsWith("/plugin.json")) {
    const { name, skills = [] } = v.parse(PluginFile, reading.value);
    return [{ name, folders: ["skills", skills].flat().map((folder) => folderAt(top, folder)) }];
  }
  const { metadata, plugins } = v.parse(Marketplace, reading.value);
  return plugins.map(({ name, source, skills = "skills" }) => {
    if (typeof source !== "string") return { name, folders: [], elsewhere: source.repo ?? source.url };
    const base = source.startsWith(".") ? source : posix.join(metadata?.pluginRoot ?? ".", source);
    return { name, folders: [skills].flat().map((folder) => folderAt(top, base, folder)) };
  });
}

/** An unreadable plugin file is skipped with a notice. */
export function readPlugins(files: BundleFile[], notice: (message: string) => void): Plugin[] {
  return files.flatMap((file) => {
    try {
      return pluginsInFile(file);
    } catch (error) {
      notice(`warning: ${file.path} can't be read, so its groups are unknown: ${toSkillmoatError(error).message}`);
      return [];
    }
  });
}
