import { msg } from "../../../core/base/message.js";
import type { ResultOf } from "../../../operations/operation.js";
import {
  sandboxBuild,
  sandboxExplain,
  sandboxList,
  sandboxPrune,
  sandboxRecreate,
} from "../../../operations/sandbox/operations.js";
import { type Command, operationCommand } from "../command.js";
import type { Screen, Span } from "../screen.js";
import { localTime } from "../views/local-time.js";

const MAX_MOUNTS_SHOWN = 20;

function showExplanation(result: ResultOf<typeof sandboxExplain>, screen: Screen): void {
  const warning = (text: string): Span => ({ text, style: "yellow" });
  screen.line({ text: result.sandboxed ? "Sandboxed. " : "Not sandboxed. ", style: "bold" }, result.reason);
  screen.line();
  const facts: Span[][] = [["back end", result.available ? result.backend : { text: result.problem ?? "", style: "red" }]];
  if (result.fix !== undefined) facts.push(["fix", result.fix]);
  facts.push(
    ["scope", result.scope],
    ["workspace access", result.workspaceAccess],
    ["network", result.network ? warning("open to every command") : "only allowed hosts, through the proxy"],
    ["variables", result.variables.join(", ") || "none"],
    ["typed skills", result.typedSkillsSandboxed ? "sandboxed in every session" : warning("run on the host")],
  );
  for (const { name, enforced, detail } of result.limits) facts.push([`${name} limit`, enforced ? detail : warning(detail)]);
  if (result.ignoredSettings.length > 0) {
    const ignored = `sandbox.docker.${result.ignoredSettings.join(", .")}: only the docker and podman back ends use these`;
    facts.push(["ignored", warning(ignored)]);
  }
  screen.table(facts, { keepWhole: true });
  if (!result.sandboxed || result.mounts.length === 0) return;
  screen.line();
  const isSkill = ({ target }: { target: string }): number => Number(target.startsWith("/skills/"));
  const mounts = result.mounts.toSorted((a, b) => isSkill(a) - isSkill(b));
  const rows = mounts.slice(0, MAX_MOUNTS_SHOWN).map(({ target, access, source }) => [target, access, screen.path(source)]);
  screen.table(rows, { header: ["INSIDE", "ACCESS", "ON THE HOST"], keepWhole: true });
  if (mounts.length > rows.length) screen.line(`and ${mounts.length - rows.length} more, which --json lists.`);
}

function showRemoved({ removed, removedStates }: ResultOf<typeof sandboxPrune>, screen: Screen, otherwise: string): void {
  for (const { scope, backend } of removed) screen.line(`Discarded the ${backend} sandbox of ${scope}.`);
  if (removed.length + removedStates.length === 0) screen.line(otherwise);
}

export const COMMANDS: Command[] = [
  operationCommand(sandboxExplain, {
    example: "sandbox explain --session cron:nightly",
    render: showExplanation,
  }),
  operationCommand(sandboxList, {
    example: "sandbox list",
    render({ sandboxes, skillStates }, screen) {
      if (sandboxes.length + skillStates.length === 0) return screen.line("No session has used a sandbox yet.");
      const rows = sandboxes.map(({ scope, backend, lastUsedAt, containers, problem }) => {
        const names = containers.map(({ name, running }) => (running ? name : `${name} (stopped)`));
        return [scope, backend, localTime(lastUsedAt), problem ?? (names.join(", ") || "-")];
      });
      screen.table(rows, { header: ["SCOPE", "BACK END", "LAST USED", "CONTAINERS"], keepWhole: true });
      if (skillStates.length === 0) return;
      screen.line();
      const homes = skillStates.map(({ agent, skillFolder, homeDir }) => [agent, screen.path(skillFolder), screen.path(homeDir)]);
      screen.table(homes, { header: ["AGENT", "SKILL", "PRIVATE HOME"], keepWhole: true });
    },
  }),
  operationCommand(sandboxBuild, {
    name: "sandbox build",
    example: "sandbox build",
    render({ image, engine, nextSteps }, screen) {
      screen.line(msg`Built ${image} with ${engine}.`);
      if (nextSteps.length > 0) screen.line(msg`To have the sandbox use it:`);
      for (const step of nextSteps) screen.line({ text: `  ${step}`, style: "cyan" });
    },
  }),
  operationCommand(sandboxRecreate, {
    example: "sandbox recreate --all",
    render: (result, screen) => showRemoved(result, screen, "There is no sandbox to discard."),
  }),
  operationCommand(sandboxPrune, {
    example: "sandbox prune",
    render: (result, screen) => showRemoved(result, screen, "No sandbox is past its time."),
  }),
];
