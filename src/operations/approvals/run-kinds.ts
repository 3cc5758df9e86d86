import type { RequestKind } from "../../guard/approvals/answers.js";
import type { ApprovalRequest } from "../../guard/approvals/requests.js";
import type { FolderDetails } from "../../runs/drafts/requests.js";
import { DRAFT_REQUEST, FOLDER_REQUEST } from "../../runs/drafts/requests.js";
import { PATH_REQUEST, PLAN_REQUEST } from "../../runs/typed/requests.js";

/** A folder is asked for in the same words by a typed skill and for a draft, but a lasting yes is stored apart. */
function pathKindOf({ details }: ApprovalRequest): RequestKind {
  return (details as Partial<FolderDetails>).forDraft ? FOLDER_REQUEST : PATH_REQUEST;
}

const path: RequestKind = {
  describe: (request) => pathKindOf(request).describe(request),
  remember: (context, request) => pathKindOf(request).remember?.(context, request) ?? [],
};

/** The requests that runs make. */
export const RUN_KINDS = { path, plan: PLAN_REQUEST, draft: DRAFT_REQUEST };
