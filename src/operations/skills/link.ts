import fs from "node:fs";
import path from "node:path";
import { errnoOf, invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf } from "../../core/base/paths.js";
import type { Settings } from "../../core/config/settings.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { appendEvent } from "../../guard/audit/events.js";
import { loadSkills } from "../../skills/loading/load.js";
import { readSkillFolder } from "../../skills/loading/read-folder.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import { refuseCritical } from "../../supply/install/install-skill.js";
import { findingLines } from "../../supply/install/report.js";
import { scanWithWaivers } from "../../supply/install/waivers.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { skillsLink } from "./operations.js";

/** How a file system says that it has no links: FAT, some network drives, Wine. */
const NO_LINKS = /^(ENOTSUP|EPERM|EISDIR|EINVAL)$/;

/** Makes the link, and gives the path under which the skill now loads. */
async function register(context: Context, target: string, link: string): Promise<string> {
  fs.mkdirSync(path.dirname(link), { recursive: true, mode: 0o700 });
  try {
    fs.symlinkSync(target, link, "junction");
    return link;
  } catch (error) {
    if (NO_LINKS.test(errnoOf(error) ?? "")) return addExtraDir(context, target);
    if (errnoOf(error) !== "EEXIST") throw error;
    if (realPathOf(link) === target) return link;
    throw invalid("skill_exists", msg`${link} already holds another skill.`, "Remove that one first, or rename this skill.");
  }
}

async function addExtraDir(context: Context, target: string): Promise<string> {
  await editConfig(context, ["skills", "load", "extraDirs"], ({ config }: Settings) => {
    const folders = config.skills?.load?.extraDirs ?? [];
    return [...new Set([...folders, target])];
  });
  context.interaction.notice(
    `This disk can't hold a link, so ${target} was added to skills.load.extraDirs. Remove it there to unlink it.`,
  );
  return target;
}

export async function linkSkill(context: Context, input: InputOf<typeof skillsLink>): Promise<ResultOf<typeof skillsLink>> {
  const target = realPathOf(callerPath(context, input.dir));
  const { definition, diagnostics } = readSkillFolder(target, { maxFileBytes: context.config.skills?.limits?.maxSkillFileBytes });
  if (definition === undefined) {
    const fault = diagnostics.find(({ severity }) => severity === "error");
    throw invalid(fault?.code ?? "not_a_skill", msg`${target} can't be linked. ${fault?.message}`, fault?.hint ?? "");
  }
  const { name } = definition;
  const root = context.locations.managedSkillsDir;
  if (isInside(target, realPathOf(root)))
    throw invalid("link_loop", msg`${target} holds the managed root.`, "Link the skill's own folder.");
  const local = scanWithWaivers(context, readFolder(target));
  if (local.verdict !== "clean") context.interaction.notice(findingLines({ local }).join("\n"));
  if (local.verdict === "critical" && !input.allowCritical)
    appendEvent(context, {
      action: "skills.link",
      outcome: "refused",
      subject: target,
      skill: name,
      details: { verdict: local.verdict },
    });
  refuseCritical(name, local.verdict, input);
  const link = await register(context, target, path.join(root, name.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 64)));
  appendEvent(context, {
    action: "skills.link",
    outcome: "done",
    subject: target,
    skill: name,
    details: { verdict: local.verdict },
  });
  const winner = (await loadSkills(context)).skills.find((skill) => skill.name === name);
  if (winner && winner.baseDir !== target)
    context.interaction.notice(`${winner.path} has the same name and is the one that loads.`);
  return { name, path: link, target, verdict: local.verdict };
}
