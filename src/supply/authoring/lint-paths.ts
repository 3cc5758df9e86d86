import { type LintFinding, type LintSubject, warning } from "./lint-finding.js";

const PERSONAL_PATH =
  /(?<![\w.:/~})-]|\$\{?\w{1,40}\}?")(?:\/(?:Users|home|Volumes|mnt|srv|opt)\/(?!homebrew|linuxbrew)[\w.-]+|\/root\/|[A-Z]:[\\/]+Users[\\/])[^\s"'`)]{0,120}/;
/** A path from the home folder into a skills folder. The group is the skill that it names. */
const INSTALL_PATH = /(?:~|\$HOME|\$\{HOME\})\/[\w./-]{0,80}skills\/([\w.-]+)/;
const REFERENCES = [
  /(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\/([\w./-]{1,200})/g,
  /\]\((?:\.\/)?([\w][\w./-]{0,200}\.\w{1,8})(?:#[^)]{0,100})?\)/g,
  /(?<![\w/.~$-])(?:\.\/)?((?:scripts|references|assets|rules)\/[\w./-]{0,200}\.[a-z]\w{0,7})(?![\w*<{])/g,
];
const CODE_FILE = /\.(sh|bash|py|[cm]?[jt]s|ps1|rb)$/i;

/** Paths that work only on the author's machine, and files that the instructions promise but the folder lacks. */
export function lintPaths({ definition, bundle, texts }: LintSubject): LintFinding[] {
  const findings: LintFinding[] = [];
  const present = [...bundle.files, ...(bundle.links ?? [])].map(({ path }) => `${path}/`);
  const seen = new Set<string>();
  for (const { path, lines } of texts) {
    const isInstructions = path === definition.instructionsFile;
    if (!isInstructions && path !== definition.manifestFile && !CODE_FILE.test(path)) continue;
    for (const [index, line] of lines.entries()) {
      const at = { file: path, line: index + 1 };
      const absolute = line.startsWith("#!") ? undefined : PERSONAL_PATH.exec(line)?.[0];
      if (absolute && !seen.has(`${path}:${absolute}`)) {
        seen.add(`${path}:${absolute}`);
        const fix = isInstructions
          ? "Use {baseDir} for the skill's own files, and ask for any other path."
          : "Take it as an input, or find it from the script's own place.";
        findings.push(
          warning("absolute-path", at, `${absolute} is a hard-coded absolute path, which exists only on one machine.`, fix),
        );
      }
      const [installPath, named] = INSTALL_PATH.exec(line) ?? [];
      if (installPath && isInstructions && named === definition.name && !seen.has(installPath)) {
        seen.add(installPath);
        findings.push(
          warning("install-path", at, `${installPath} is this skill's folder for one agent only.`, "Write {baseDir}."),
        );
      }
      const references = isInstructions ? REFERENCES.flatMap((pattern) => [...line.matchAll(pattern)]) : [];
      for (const [, written = ""] of references) {
        const file = written.replace(/[./]+$/, "");
        if (file === "" || seen.has(file) || /^\.|^www\./.test(file) || present.some((other) => other.startsWith(`${file}/`)))
          continue;
        seen.add(file);
        findings.push(
          warning(
            "missing-file",
            at,
            `${file} is referred to, but is missing from the skill's folder.`,
            "Add the file, or correct the reference.",
          ),
        );
      }
    }
  }
  return findings;
}
