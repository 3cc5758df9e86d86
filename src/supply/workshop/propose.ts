import path from "node:path";
import { refusal } from "../../core/base/errors.js";
import { newId } from "../../core/base/ids.js";
import { msg } from "../../core/base/message.js";
import { actorName } from "../../core/base/principal.js";
import type { Context } from "../../core/context/context.js";
import { requireSkill } from "../../skills/loading/find.js";
import { newSkillFolder, requireFreeName } from "../../skills/loading/new-name.js";
import { type Bundle, contentHash } from "../../skills/scan/bundle.js";
import { readFolder } from "../bundle/read-folder.js";
import { notPending, withProposal } from "./pending.js";
import { filesOf, type Proposal, type ProposedFile, pendingCount, recordEvent } from "./proposals.js";
import {
  characterCount,
  checkSizes,
  instructionsIn,
  newHeader,
  overlay,
  type Submission,
  submittedFiles,
  validateResult,
} from "./submission.js";

const DEFAULT_MAX_PENDING = 50;
const DEFAULT_MAX_CHARACTERS = 40_000;
const MAX_REVISIONS = 50;

type Target = Pick<Proposal, "kind" | "name" | "folder" | "targetHash">;

function check(context: Context, { name, folder }: Target, base: Bundle | undefined, files: ProposedFile[]): void {
  // A skill that is already over the limit may still be updated, as long as it doesn't grow.
  const existing = characterCount(instructionsIn(base)?.text ?? "");
  checkSizes(files, Math.max(context.config.skills?.workshop?.maxSkillBytes ?? DEFAULT_MAX_CHARACTERS, existing));
  validateResult(context, name, path.basename(folder), overlay(base, files));
}

function open(context: Context, target: Target, base: Bundle | undefined, files: ProposedFile[]): Proposal {
  check(context, target, base, files);
  const actor = actorName(context.principal);
  const limit = context.config.skills?.workshop?.maxPending ?? DEFAULT_MAX_PENDING;
  return context.store.transaction(() => {
    if (pendingCount(context.store, actor) >= limit) {
      throw refusal(
        "too_many_proposals",
        msg`${actor} already has ${limit} pending proposals.`,
        "Revise one of them, or wait for their review.",
      );
    }
    const origin = { actor, agent: context.agentId, workspace: context.workspaceDir, createdAt: Date.now() };
    const blank: Proposal = {
      id: newId("prop"),
      ...target,
      ...origin,
      status: "pending",
      revision: 0,
      inspected: null,
      history: [],
    };
    return recordEvent(context, blank, "proposed", { files });
  });
}

export async function proposeCreate(
  context: Context,
  name: string,
  description: string | undefined,
  submission: Submission,
): Promise<Proposal> {
  await requireFreeName(context, name);
  const target: Target = { kind: "create", name, folder: newSkillFolder(context, name), targetHash: null };
  return open(context, target, undefined, submittedFiles(submission, undefined, newHeader(name, description)));
}

export async function proposeUpdate(context: Context, typed: string, submission: Submission): Promise<Proposal> {
  const { skill } = await requireSkill(context, typed);
  const { name } = skill;
  if (skill.bundled) {
    throw refusal(
      "bundled_skill",
      msg`${name} is part of an installed package, which an upgrade would replace.`,
      "Propose a new skill under another name.",
    );
  }
  const base = readFolder(skill.baseDir);
  const target: Target = { kind: "update", name, folder: skill.baseDir, targetHash: contentHash(base) };
  return open(context, target, base, submittedFiles(submission, base, newHeader(name, undefined)));
}

/** Adds a revision. `submission.proposal` replaces the instructions, and `submission.files` replaces the other proposed files. */
export function revise(context: Context, id: string, submission: Submission): Promise<Proposal> {
  return withProposal(context, id, (proposal) => {
    if (proposal.status !== "pending") throw notPending(proposal);
    if (proposal.revision >= MAX_REVISIONS) {
      throw refusal("too_many_revisions", msg`Proposal ${id} already has ${MAX_REVISIONS} revisions.`, "Make a new proposal.");
    }
    const base = proposal.kind === "update" ? readFolder(proposal.folder) : undefined;
    const earlier = filesOf(context.store, proposal);
    const instructions = instructionsIn(overlay(undefined, earlier))?.path;
    const kept = submission.files === undefined ? earlier : earlier.filter((file) => file.path === instructions);
    const submitted = submittedFiles(submission, overlay(base, kept), newHeader(proposal.name, undefined));
    const files = [...kept.filter((file) => !submitted.some((each) => each.path === file.path)), ...submitted];
    check(context, proposal, base, files);
    return recordEvent(context, proposal, "revised", { files });
  });
}
