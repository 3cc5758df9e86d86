import type { Remember } from "../../guard/approvals/answers.js";
import type { ApprovalRequest } from "../../guard/approvals/requests.js";
import { COMMAND_KIND, type CommandDetails, describeCommand, rememberCommand } from "../../guard/exec/command-request.js";
import {
  describePaths,
  describePlan,
  PATH_KIND,
  type PathDetails,
  PLAN_KIND,
  type PlanDetails,
  rememberPaths,
} from "../../runs/typed/requests.js";

export interface RequestKind {
  /** Inert lines for a person. Default: the summary. */
  describe?(request: ApprovalRequest): string;
  /** Without it, `allow-always` holds once. */
  remember?: Remember;
}

export const REQUEST_KINDS: Record<string, RequestKind> = {
  // One entry per kind of request.
  [PLAN_KIND]: { describe: (request) => describePlan(request as ApprovalRequest<PlanDetails>) },
  [PATH_KIND]: { describe: (request) => describePaths(request as ApprovalRequest<PathDetails>), remember: rememberPaths },
  [COMMAND_KIND]: {
    describe: (request) => describeCommand(request as ApprovalRequest<CommandDetails>),
    remember: rememberCommand,
  },
};
