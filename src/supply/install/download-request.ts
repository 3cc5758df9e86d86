import { inertLines, msg } from "../../core/base/message.js";
import type { RequestKind } from "../../guard/approvals/answers.js";

/** Only `skill` is required, because requests stored by an earlier release lack the other fields. */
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
