import fs from "node:fs";
import path from "node:path";

/** The licences of the packages that the given bundled modules came from. */
export function thirdPartyNotices(moduleIds) {
  const folders = new Set([...moduleIds].flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
    const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(path.join(folder, file), "utf8").trim() : ""}\n`;
  });
  return notices.join(`\n${"-".repeat(80)}\n\n`);
}
