import path from "node:path";
import { pathToFileURL } from "node:url";
import { asMessage, joined, msg, quantity } from "../../../core/base/message.js";
import { isInside } from "../../../core/base/paths.js";
import {
  scan,
  skillsDeps,
  skillsInstall,
  skillsRollback,
  skillsSearch,
  skillsSync,
  skillsUninstall,
  skillsUpdate,
  skillsVerify,
  skillsWaive,
} from "../../../operations/install/operations.js";
import { outcomeOf } from "../../../operations/invoke.js";
import type { RequestOf, ResultOf } from "../../../operations/operation.js";
import { findingMessage } from "../../../skills/scan/rules.js";
import { scanRows } from "../../../supply/install/report.js";
import { type Command, EXIT_CODES, operationCommand } from "../command.js";
import type { Screen, Span } from "../screen.js";
import { badge } from "../views/badge.js";
import { showEnvironment, showInstallResults, showRemoved, showSuggestedPackages } from "../views/installs.js";

type Scanned = ResultOf<typeof scan>["skills"][number];

function showFindings(screen: Screen, findings: Scanned["findings"]): void {
  for (const { severity, waived, rule, file, line, message, evidence } of findings) {
    screen.line("  ", badge(waived ? "waived" : severity), ` ${rule} `, { text: `${file}:${line}`, style: "cyan" });
    screen.line("    ", findingMessage({ rule, message }));
    screen.code({ text: `    > ${evidence}`, style: "dim" });
  }
}

function showScan({ skills }: ResultOf<typeof scan>, screen: Screen): void {
  for (const { name, path: folder, verdict, findings, virusTotal, model } of skills) {
    const extraScans = scanRows({ virusTotal, model });
    if (findings.length + extraScans.length === 0 && skills.length > 1) continue;
    screen.line(badge(verdict), " ", { text: name, style: "bold" }, ` ${screen.path(folder)}`);
    showFindings(screen, findings);
    if (extraScans.length > 0) screen.table(extraScans, { indent: 2, keepWhole: true });
  }
  const counts = ["clean", "suspicious", "critical"].map(
    (level) => msg`${skills.filter(({ verdict }) => verdict === level).length} ${asMessage(level)}`,
  );
  screen.line(msg`Scanned ${quantity(skills.length, "skill")}: ${joined(counts)}.`);
}

function withSarif(command: Command): Command {
  const run: Command["run"] = async (cli, { sarif, ...args }) => {
    if (!sarif) return command.run(cli, args);
    const result = await cli.invoke(scan, args as RequestOf<typeof scan>);
    // Prefer a relative URI, which code-scanning services can match to a file in the repository.
    const uriOf = (skill: Scanned, name: string): string => {
      const file = path.basename(skill.path) === name && skill.name === name ? skill.path : path.join(skill.path, name);
      return isInside(cli.machine.cwd, file)
        ? path.relative(cli.machine.cwd, file).split(path.sep).map(encodeURIComponent).join("/")
        : pathToFileURL(file).href;
    };
    cli.printJson((await import("../../../skills/scan/sarif.js")).toSarif(result.skills, uriOf));
    return EXIT_CODES[outcomeOf(scan, result)];
  };
  return { ...command, flags: [...command.flags, { key: "sarif", type: "boolean", help: "Print a SARIF 2.1.0 log" }], run };
}

export const COMMANDS: Command[] = [
  withSarif(operationCommand(scan, { name: "scan", example: "scan ./skills", positionals: ["paths"], render: showScan })),
  operationCommand(skillsSearch, {
    example: "skills search calendar",
    positionals: ["query"],
    render({ results, registry }, screen) {
      if (results.length === 0) return screen.line(msg`Nothing on ${registry} matches.`);
      const rows = results.map(({ ref, version, summary }): Span[] => [{ text: ref, style: "cyan" }, version ?? "", summary]);
      screen.table(rows, { header: ["SKILL", "VERSION", "SUMMARY"] });
    },
  }),
  operationCommand(skillsInstall, {
    example: "skills install ./my-skill",
    positionals: ["source"],
    render: showInstallResults,
  }),
  operationCommand(skillsUpdate, {
    example: "skills update --all",
    positionals: ["name"],
    render: showInstallResults,
  }),
  operationCommand(skillsSync, {
    example: "skills sync",
    render(result, screen) {
      if (result.skills.length > 0 || result.environments.length === 0) showInstallResults(result, screen);
      for (const environment of result.environments) showEnvironment(environment.name, environment, screen);
    },
  }),
  operationCommand(skillsUninstall, {
    example: "skills uninstall weather",
    positionals: ["name"],
    render: (result, screen, { cli }) => showRemoved(result, screen, cli),
  }),
  operationCommand(skillsRollback, {
    example: "skills rollback weather",
    positionals: ["name"],
    render({ name, undone, version, hash }, screen) {
      const back = version ? msg`${name} is back at ${version}` : msg`${name} is back`;
      screen.line(
        msg`Undid the last change (${undone}): ${hash === null ? msg`${name} is gone` : back}. Rolling back again redoes it.`,
      );
    },
  }),
  operationCommand(skillsDeps, {
    example: "skills deps pdf --pip pypdf",
    positionals: ["name"],
    render({ name, steps, environment }, screen) {
      if (environment.status !== "none") showEnvironment(name, environment, screen);
      else if (steps.length === 0) screen.line(msg`${name} offers nothing to install that is missing here.`);
      showSuggestedPackages(name, environment.suggestions, screen);
      for (const { step, status, reason, approvalId } of steps) {
        screen.line(badge(status), ` ${step}`);
        if (status === "needs_approval")
          screen.line(
            msg`  Allow it, then run this again: `,
            screen.command("approvals", "resolve", `${approvalId}`, "allow-once"),
          );
        else if (reason !== "") screen.paragraphs(`  ${reason}`);
      }
    },
  }),
  operationCommand(skillsVerify, {
    example: "skills verify weather --card",
    positionals: ["name"],
    render({ ok, name, version, reasons, integrity, scans, card }, screen) {
      if (card !== undefined) return screen.text(card);
      screen.line({ text: ok ? msg`ok` : msg`not ok`, style: ok ? "green" : "red" }, ` ${name}${version ? ` ${version}` : ""}`);
      screen.table(
        [
          [msg`Files`, asMessage(integrity.status)],
          ...scanRows(scans).map(([label, text]) => [asMessage(label), asMessage(text)]),
        ],
        { indent: 2, keepWhole: true },
      );
      showFindings(screen, scans.local?.findings ?? []);
      for (const reason of reasons) screen.line(reason);
    },
  }),
  operationCommand(skillsWaive, {
    example: `skills waive ./my-skill --reason "our own installer"`,
    positionals: ["skill"],
    render({ name, hash, verdict, findings }, screen) {
      showFindings(screen, findings);
      screen.line(msg`${name} is now `, badge(verdict), msg` for as long as its content is ${hash}.`);
    },
  }),
];
