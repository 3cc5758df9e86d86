import { isUtf8 } from "node:buffer";
import { type Skill as SkillEntry, type SkillSource, SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import type { Session } from "../../agents/sessions/session.js";
import type { SkillView } from "../../agents/sessions/view.js";
import { messageOf } from "../../core/base/errors.js";
import { logRead } from "../../operations/skills/read.js";
import type { Skill } from "../../skills/format/skill.js";
import { isPrivateFile } from "../../skills/format/skill.js";
import { pageOf } from "./paging.js";
import { byServedName, servedEntry, servedFiles } from "./served-skill.js";

const PAGE_SIZE = 100;
/** `resources/list` is not paged, so it stops at this many skills. `skills/list` pages through all of them. */
const MAX_LISTED_RESOURCES = 1000;

function parseUri(uri: string): { name: string; file: string } | undefined {
  const [, name, file] = /^skill:\/\/([^/?#]+)\/([^?#]+)$/.exec(uri) ?? [];
  try {
    return name && file ? { name, file: decodeURIComponent(file) } : undefined;
  } catch {
    return undefined;
  }
}

/** Serves the session's usable skills as `skill://NAME/…` resources. */
export function skillsExtension(session: Session, notice: (message: string) => void): SkillsExtension {
  async function served(): Promise<Map<string, Skill>> {
    const { view } = await session.snapshot();
    const known = (await session.context()).shared("served-skills", () => new WeakMap<SkillView, Map<string, Skill>>());
    const skills = known.get(view) ?? byServedName(view.usable);
    known.set(view, skills);
    return skills;
  }

  const listed = async (): Promise<[string, Skill][]> => [...(await served())].filter(([, skill]) => skill.modelInvocable);

  const source: SkillSource = {
    async list({ cursor }) {
      const { items, ...more } = pageOf(await listed(), cursor, PAGE_SIZE);
      const skills: SkillEntry[] = [];
      for (const [name, skill] of items) {
        try {
          skills.push(await servedEntry(name, skill));
        } catch (error) {
          notice(`${skill.name} is left out of skills/list: ${messageOf(error)}`);
        }
      }
      return { skills, ...more };
    },
    async get(uri) {
      const { name = "", file } = parseUri(uri) ?? {};
      const skill = (await served()).get(name);
      return skill && file === "SKILL.md" ? servedEntry(name, skill) : undefined;
    },
    async read(uri) {
      const { name = "", file = "" } = parseUri(uri) ?? {};
      const skill = (await served()).get(name);
      const bytes = skill && (await servedFiles(name, skill)).get(file);
      const context = await session.context();
      if (bytes !== undefined) logRead(context, skill?.name ?? name, file);
      else if (skill !== undefined && isPrivateFile(file)) logRead(context, skill.name, file, "private_file");
      else if (skill === undefined && (await session.snapshot()).view.loaded.some((each) => each.name === name))
        logRead(context, name, file, "skill_not_allowed");
      if (bytes === undefined) return undefined;
      return isUtf8(bytes)
        ? { text: bytes.toString(), mimeType: /\.md$/i.test(file) ? "text/markdown" : "text/plain" }
        : { bytes };
    },
    async listResources() {
      return (await listed()).slice(0, MAX_LISTED_RESOURCES).map(([name, { description }]) => {
        return { uri: `skill://${name}/SKILL.md`, name, description, mimeType: "text/markdown" };
      });
    },
  };
  return new SkillsExtension({ source, onWarning: ({ path, message }) => notice(`${path}: ${message}`) });
}
