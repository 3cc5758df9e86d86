import type { RequestKind } from "../../guard/approvals/answers.js";
import type { ApprovalRequest, KindName } from "../../guard/approvals/requests.js";
import { COMMAND_REQUEST } from "../../guard/exec/command-request.js";
import { HOST_REQUEST } from "../../guard/network/host-request.js";
import type { FolderDetails } from "../../runs/drafts/requests.js";
import { DRAFT_REQUEST, FOLDER_REQUEST } from "../../runs/drafts/requests.js";
import { PATH_REQUEST, PLAN_REQUEST } from "../../runs/typed/requests.js";
import { PACKAGES_REQUEST } from "../../supply/environments/packages-request.js";
import { DOWNLOAD_REQUEST } from "../../supply/install/download-request.js";

const REQUEST_KINDS: Partial<Record<KindName, RequestKind>> = {
  command: COMMAND_REQUEST,
  download: DOWNLOAD_REQUEST,
  host: HOST_REQUEST,
  packages: PACKAGES_REQUEST,
  path: {
    describe: (request) => pathKindOf(request).describe(request),
    remember: (context, request) => pathKindOf(request).remember?.(context, request) ?? [],
  },
  plan: PLAN_REQUEST,
  draft: DRAFT_REQUEST,
};

/** A request of an unknown kind, as a later release may write, is described by its summary. */
export function kindOf({ kind }: ApprovalRequest): RequestKind {
  return REQUEST_KINDS[kind] ?? { describe: ({ summary }) => summary };
}

/** Typed skills and drafts both ask for a folder with a `path` request, but store `allow-always` differently. */
function pathKindOf({ details }: ApprovalRequest): RequestKind {
  return (details as Partial<FolderDetails>).forDraft ? FOLDER_REQUEST : PATH_REQUEST;
}
