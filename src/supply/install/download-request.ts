import { inertLines, msg } from "../../core/base/message.js";
import type { RequestKind } from "../../guard/approvals/answers.js";

/** A request that an earlier release stored has only `skill`. */
interface DownloadDetails {
  skill: string;
  url?: string;
  checksum?: string;
  target?: string;
}

export const DOWNLOAD_REQUEST: RequestKind<DownloadDetails> = {
  describe: ({ summary, details: { skill, url, checksum, target } }) =>
    inertLines([url === undefined ? `${summary}.` : msg`${skill} downloads ${url} (sha256 ${checksum}) into ${target}.`]),
};
