import { modelEndpoint } from "../../agents/models/endpoint.js";
import type { Context } from "../../core/context/context.js";
import { providerRunner } from "../../guard/exec/helper.js";
import { type Bundle, isInstallerRecord } from "../../skills/scan/bundle.js";
import type { AskModel, ModelReview } from "../../skills/scan/model-review.js";
import { type Verdict, worstVerdict } from "../../skills/scan/rules.js";
import type { VirusTotalReport } from "../registry/virustotal.js";
import { openVirusTotal } from "./virustotal-quota.js";
import type { LocalScan } from "./waivers.js";

export interface ExtraScanOptions {
  virustotal?: boolean | undefined;
  /** Never set by config: sending a skill to a third party takes a flag each time. */
  upload?: boolean | undefined;
  review?: boolean | undefined;
}

/** The results of the optional scans. A scan that is turned off has no entry. */
export interface ExtraScans {
  virusTotal?: (VirusTotalReport & { file: string })[];
  model?: ModelReview;
}
const MAX_BINARIES = 3;

/** Looks up the whole skill as one zip, then its binaries one by one, since VirusTotal is likelier to have seen those. */
async function scanWithVirusTotal(
  context: Context,
  bundle: Bundle,
  local: LocalScan,
  mayUpload: boolean,
): Promise<ExtraScans["virusTotal"]> {
  const [{ checkWithVirusTotal }, { writeZip }] = await Promise.all([
    import("../registry/virustotal.js"),
    import("../bundle/write-zip.js"),
  ]);
  const client = openVirusTotal(context);
  const opaque = bundle.files.filter(({ path }) =>
    local.findings.some(({ rule, file }) => rule === "opaque-binary" && file === path),
  );
  const whole = { path: ".", bytes: writeZip(bundle.files.filter(({ path }) => !isInstallerRecord(path))) };
  const reports = [];
  for (const { path, bytes } of [whole, ...opaque.slice(0, MAX_BINARIES)]) {
    reports.push({ file: path, ...(await checkWithVirusTotal(client, bytes, mayUpload)) });
  }
  return reports;
}

async function configuredModel(context: Context): Promise<AskModel> {
  const endpoint = await modelEndpoint(context, {}, providerRunner(context));
  const { askModel } = await import("../../agents/models/model.js");
  return async (system, prompt) =>
    (await askModel(endpoint, { system, messages: [{ role: "user", content: prompt }], signal: context.signal })).text;
}

/** Runs the scans that a flag or the config turns on. */
export async function runExtraScans(
  context: Context,
  bundle: Bundle,
  local: LocalScan,
  options: ExtraScanOptions,
): Promise<ExtraScans> {
  const { scan } = context.config;
  const extraScans: ExtraScans = {};
  if (options.upload || (options.virustotal ?? scan?.virusTotal?.enabled)) {
    extraScans.virusTotal = await scanWithVirusTotal(context, bundle, local, options.upload === true);
  }
  if (options.review ?? scan?.review) {
    extraScans.model = await (await import("../../skills/scan/model-review.js")).reviewWithModel(
      bundle,
      await configuredModel(context),
    );
  }
  return extraScans;
}

/** The scanner's verdict, raised by whatever the extra scans found. */
export function raisedVerdict(verdict: Verdict, { virusTotal = [], model }: ExtraScans): Verdict {
  const statuses = [...virusTotal.map(({ status }) => status), model?.status];
  const levels = statuses.map((status) => {
    if (status === "malicious" || status === "critical") return "critical";
    return status === "suspicious" ? status : "clean";
  });
  return worstVerdict([verdict, ...levels]);
}
