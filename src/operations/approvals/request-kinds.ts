import type { RequestKind } from "../../guard/approvals/answers.js";
import type { ApprovalRequest, KindName } from "../../guard/approvals/requests.js";
import { COMMAND_REQUEST } from "../../guard/exec/command-request.js";
import { HOST_REQUEST } from "../../guard/network/host-request.js";
import { PACKAGES_REQUEST } from "../../supply/environments/packages-request.js";
import { DOWNLOAD_REQUEST } from "../../supply/install/download-request.js";
import { RUN_KINDS } from "./run-kinds.js";

const REQUEST_KINDS: Partial<Record<KindName, RequestKind>> = {
  command: COMMAND_REQUEST,
  download: DOWNLOAD_REQUEST,
  host: HOST_REQUEST,
  packages: PACKAGES_REQUEST,
  ...RUN_KINDS,
};

/** A kind that a later release wrote is shown by its summary. */
export function kindOf({ kind }: ApprovalRequest): RequestKind {
  return REQUEST_KINDS[kind] ?? { describe: ({ summary }) => summary };
}
