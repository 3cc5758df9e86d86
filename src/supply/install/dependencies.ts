import { invalid } from "../../core/base/errors.js";
import { findProgram } from "../../core/base/find-program.js";
import { msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import type { InstallSpec, Skill } from "../../skills/format/skill.js";
import { machineExecTarget } from "../../skills/loading/exec-target.js";
import { platformId } from "../../skills/loading/status.js";
import { specText } from "./describe-skill.js";

// A package's name, and nothing that its manager would read as an option, a path or an address.
const SUBJECTS = {
  brew: /^[a-z\d][\w@+.-]*(?:\/[\w][\w@+.-]*){0,2}$/i,
  node: /^(?:@[\w][\w.-]*\/)?[a-z\d][\w.-]*(?<!\.tgz|\.tar|\.tar\.gz)(?:@[\w^~][\w.+-]*)?$/i,
  uv: /^[a-z\d][\w.-]*(?<!\.whl|\.zip|\.tar\.gz)(?:\[[\w,-]+\])?(?:(?:[=~><]=|@)[\w.*+-]+)?$/i,
  go: /^[a-z\d][\w.-]*(?:\/[\w.~-]+)+(?:@[\w.+-]+)?$/i,
};

/** The command that installs a package. Install scripts of npm packages stay off, as they do in OpenClaw. */
export function installerArgv(context: Context, spec: InstallSpec): string[] | undefined {
  if (spec.kind === "download") return undefined;
  const subject = { brew: spec.formula ?? spec.cask, node: spec.package, uv: spec.package, go: spec.module }[spec.kind] ?? "";
  if (subject.length > 200 || !SUBJECTS[spec.kind].test(subject)) {
    throw invalid(
      "invalid_install_spec",
      msg`"${specText(spec)}" does not name a package.`,
      "Install it yourself, if you trust it.",
    );
  }
  if (spec.kind === "brew") return spec.formula ? ["brew", "install", subject] : ["brew", "install", "--cask", subject];
  if (spec.kind === "uv") return ["uv", "tool", "install", subject];
  if (spec.kind === "go") return ["go", "install", subject.includes("@") ? subject : `${subject}@latest`];
  const manager = context.config.skills?.install?.nodeManager ?? "npm";
  const verb = { npm: ["install", "-g"], pnpm: ["add", "-g"], yarn: ["global", "add"], bun: ["add", "-g"] }[manager];
  return [manager, ...verb, "--ignore-scripts", subject];
}

/**
 * Chooses the install specs to run: the best one for each missing program. Specs that name no program are alternatives to each
 * other. The skill's environment handles the specs in `elsewhere`, so their programs count as provided.
 */
export function chooseSpecs(
  context: Context,
  skill: Skill,
  id: string | undefined,
  elsewhere: readonly InstallSpec[],
): InstallSpec[] {
  const { config, env, machine } = context;
  const offered = (skill.install ?? []).filter(({ os }) => os.length === 0 || os.map(platformId).includes(machine.platform));
  if (id !== undefined) {
    const named = offered.find((spec) => (spec.id ?? spec.kind) === id);
    if (named) return [named];
    throw invalid(
      "invalid_install_spec",
      msg`${skill.name} has no install spec "${id}" for this system.`,
      msg`It has: ${offered.map((spec) => spec.id ?? spec.kind).join(", ") || "none"}.`,
    );
  }
  const order =
    config.skills?.install?.preferBrew === false
      ? ["uv", "node", "brew", "go", "download"]
      : ["brew", "uv", "node", "go", "download"];
  const lacksManager = ({ kind }: InstallSpec): boolean =>
    kind !== "download" &&
    !findProgram(kind === "node" ? (config.skills?.install?.nodeManager ?? "npm") : kind, env, machine.platform);
  const rank = (spec: InstallSpec): number => order.indexOf(spec.kind) + (lacksManager(spec) ? order.length : 0);
  const execTarget = machineExecTarget(context);
  const programsOf = ({ bins }: InstallSpec): readonly string[] => (bins.length > 0 ? bins : skill.gates.bins);
  const covered = new Set(elsewhere.flatMap((spec) => (programsOf(spec).length > 0 ? programsOf(spec) : [""])));
  return offered
    .toSorted((a, b) => rank(a) - rank(b))
    .filter((spec) => {
      // Downloads that name no program are separate parts, such as a runtime and a model, so all of them are kept.
      if (spec.kind === "download" && spec.bins.length === 0 && skill.gates.bins.length === 0) return true;
      const programs = programsOf(spec);
      const needed = (programs.length > 0 ? programs.filter((name) => !execTarget.hasProgram(name, skill)) : [""]).filter(
        (name) => !covered.has(name),
      );
      for (const name of needed) covered.add(name);
      return needed.length > 0;
    });
}
