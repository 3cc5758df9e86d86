import type { RequestKind } from "../../guard/approvals/answers.js";

export const DOWNLOAD_REQUEST: RequestKind<{ skill: string }> = { describe: ({ summary }) => `${summary}.` };
