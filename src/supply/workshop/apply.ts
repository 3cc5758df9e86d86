import path from "node:path";
import { refusal, SkillmoatError } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { type Context, contextWith } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { requireFreeName } from "../../skills/loading/new-name.js";
import { readFolder } from "../bundle/read-folder.js";
import { changeSkill } from "../install/change-skill.js";
import { scanWithWaivers } from "../install/waivers.js";
import { changeReason, notPending, withProposal } from "./pending.js";
import { filesOf, type Proposal, recordEvent } from "./proposals.js";
import { overlay, validateResult } from "./submission.js";

/** A proposal after an attempt to apply or close it. `refused` is set if the attempt failed. */
export interface Decided {
  proposal: Proposal;
  refused?: SkillmoatError;
}

function closeAs(context: Context, proposal: Proposal, status: "stale" | "quarantined", note: string): Decided {
  const closed = recordEvent(context, proposal, status, { note });
  return { proposal: closed, refused: notPending(closed) };
}

async function write(context: Context, proposal: Proposal): Promise<Decided> {
  const { kind, name, folder } = proposal;
  const files = filesOf(context.store, proposal);
  const result = overlay(kind === "update" ? readFolder(folder) : undefined, files);
  validateResult(context, name, path.basename(folder), result);
  const { verdict, findings } = scanWithWaivers(context, result);
  const worst = findings.find(({ severity, waived }) => severity === verdict && !waived);
  const found = `the scan found ${worst?.rule} in ${worst?.file} line ${worst?.line}`;
  if (verdict === "critical") return closeAs(context, proposal, "quarantined", found);
  if (verdict === "suspicious") context.interaction.notice(`warning: ${found}. ${worst?.message}`);
  try {
    if (kind === "create")
      await requireFreeName(contextWith(context, { agentId: proposal.agent, workspaceDir: proposal.workspace }), name);
    const base = kind === "update" ? folder : undefined;
    await changeSkill(context, {
      name,
      folder,
      base,
      bundle: overlay(undefined, files),
      expectHash: proposal.targetHash,
      reason: changeReason(proposal),
    });
  } catch (error) {
    if (!(error instanceof SkillmoatError && (error.code === "skill_exists" || error.code === "skill_changed"))) throw error;
    return closeAs(context, proposal, "stale", error.message.replace(/\.$/, ""));
  }
  return { proposal: recordEvent(context, proposal, "applied") };
}

/** Applies the revision that the reviewer saw: `reviewed`, else the one last inspected, else the latest. */
export function applyProposal(context: Context, id: string, reviewed: number | undefined): Promise<Decided> {
  return withProposal(context, id, (proposal) => {
    const seen = reviewed ?? proposal.inspected ?? proposal.revision;
    if (proposal.status === "pending" && seen === proposal.revision) return write(context, proposal);
    const message = msg`Proposal ${id} is at revision ${proposal.revision}, but revision ${seen} was the one reviewed.`;
    const refused =
      proposal.status === "pending"
        ? refusal("revision_changed", message, msg`Look at it again: \`skillmoat skills workshop inspect ${id}\``)
        : notPending(proposal);
    appendEvent(context, {
      action: `workshop.${proposal.kind}`,
      outcome: "denied",
      subject: id,
      skill: proposal.name,
      details: { reason: refused.code },
    });
    return { proposal, refused };
  });
}

export function closeProposal(
  context: Context,
  id: string,
  status: "rejected" | "quarantined",
  note: string | undefined,
): Promise<Decided> {
  return withProposal(context, id, (proposal) =>
    proposal.status === "pending"
      ? { proposal: recordEvent(context, proposal, status, { note }) }
      : { proposal, refused: notPending(proposal) },
  );
}
