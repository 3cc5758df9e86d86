import { readBoolean, readNames, readScalar } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import type { InstallSpec } from "./skill.js";

/** For each kind, the fields of which one must say what to install. */
const SUBJECTS = { brew: ["formula", "cask"], node: ["package"], uv: ["package"], go: ["module"], download: ["url"] } as const;
const TEXT_FIELDS = ["id", "label", "formula", "cask", "package", "module", "url", "sha256", "archive", "targetDir"] as const;

function isKind(kind: string): kind is InstallSpec["kind"] {
  return Object.hasOwn(SUBJECTS, kind);
}

/** The specs of the kinds that skillmoat can run. They are offers of help, so others are passed over. */
export function readInstallSpecs(value: unknown): InstallSpec[] {
  return (Array.isArray(value) ? value : []).filter(isRecord).flatMap((item) => {
    const kind = readScalar(item.kind ?? item.type)?.toLowerCase() ?? "";
    if (!isKind(kind)) return [];
    const spec: InstallSpec = { kind, bins: readNames(item.bins) ?? [], os: readNames(item.os) ?? [] };
    for (const field of TEXT_FIELDS) spec[field] = readScalar(item[field]);
    spec.extract = readBoolean(item.extract);
    if (Number.isInteger(item.stripComponents)) spec.stripComponents = Number(item.stripComponents);
    return SUBJECTS[kind].some((field) => spec[field] !== undefined) ? [spec] : [];
  });
}
