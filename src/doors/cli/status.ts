// What bare `skillmoat` prints: the current state, and what to do next.
import { toSkillmoatError } from "../../core/base/errors.js";
import { joined, type Message, msg, quantity } from "../../core/base/message.js";
import { packageVersion } from "../../core/config/machine.js";
import { approvalsList } from "../../operations/approvals/operations.js";
import { permissionsList } from "../../operations/permissions/operations.js";
import { sandboxExplain } from "../../operations/sandbox/operations.js";
import { sessionsList } from "../../operations/sessions/operations.js";
import { skillsList } from "../../operations/skills/operations.js";
import { workshopList } from "../../operations/workshop/operations.js";
import type { Cli } from "./cli.js";
import { latestPreview } from "./latest-preview.js";
import type { Screen, Span } from "./screen.js";

interface Status {
  facts: Span[][];
  /** The most pressing first. */
  steps: [words: string[], purpose: Message][];
}

const warning = (text: Message): Span => ({ text, style: "yellow" });

async function addWaiting(cli: Cli, { facts, steps }: Status): Promise<void> {
  const { pending } = await cli.invoke(approvalsList, {});
  const { proposals } = await cli.invoke(workshopList, { status: "pending" });
  const preview = await latestPreview(cli);
  const waiting: Message[] = [];
  if (pending.length > 0) waiting.push(quantity(pending.length, "request"));
  if (proposals.length > 0) waiting.push(quantity(proposals.length, "proposal"));
  if (waiting.length > 0) steps.push([["review"], msg`Decide what waits`]);
  if (preview?.actor === "operator") {
    waiting.push(msg`a preview of ${joined(preview.paths)}`);
    steps.push([["apply"], msg`Look at that preview and apply it`]);
  }
  facts.push([msg`Waiting`, waiting.length > 0 ? warning(joined(waiting)) : msg`nothing`]);
}

async function addSkills(cli: Cli, screen: Screen, { facts, steps }: Status): Promise<void> {
  const { skills, problems, workspaceDir } = await cli.invoke(skillsList, {});
  const isReady = (row: (typeof skills)[number]): boolean => row.eligible && row.environment !== "missing";
  const ready = skills.filter(isReady).length;
  const unready = skills.filter((row) => !isReady(row) && !row.disabled).length;
  const troubled = unready + problems.filter(({ severity }) => severity === "error").length;
  facts.push([msg`Skills`, troubled > 0 ? warning(msg`${ready} ready, ${troubled} not ready`) : msg`${ready} ready`]);
  facts.push([msg`Workspace`, screen.path(workspaceDir)]);
  if (troubled > 0) steps.push([["skills", "check"], msg`See what those skills lack`]);
  if (skills.every(({ source }) => source === "skillmoat-bundled"))
    steps.push([["skills", "add", "OWNER/REPO"], msg`Install skills from GitHub`]);
}

async function addGuards(cli: Cli, { facts, steps }: Status): Promise<void> {
  const { backend, problem } = await cli.invoke(sandboxExplain, {});
  facts.push([msg`Sandbox`, problem ? warning(msg`${backend} does not work here`) : backend]);
  if (problem) steps.push([["doctor"], msg`See how to get a sandbox`]);
  const { permissions } = await cli.invoke(permissionsList, {});
  facts.push([msg`Permissions`, permissions.length > 0 ? msg`${permissions.length} standing` : msg`none`]);
  if (permissions.length > 0) steps.push([["permissions", "list"], msg`See them, or take one back`]);
  const { sessions } = await cli.invoke(sessionsList, {});
  if (sessions.length === 0) steps.push([["connect", "claude-code"], msg`Connect an agent; codex and others work too`]);
}

export async function showStatus(cli: Cli): Promise<void> {
  const screen = await cli.screen();
  const status: Status = { facts: [], steps: [] };
  screen.line({ text: `skillmoat ${packageVersion(cli.machine)}`, style: "bold" }, msg` lets any AI agent use skills safely.`);
  screen.line();
  try {
    await addWaiting(cli, status);
    await addSkills(cli, screen, status);
    await addGuards(cli, status);
  } catch (thrown) {
    // A broken config or database is reported as the state, so that the pointer to help is still shown.
    const { message, hint } = toSkillmoatError(thrown).withTexts().texts;
    status.facts.push([msg`Problem`, warning(joined([message, hint], " "))]);
  }
  screen.table(status.facts, { indent: 2, keepWhole: true });
  screen.line();
  screen.line({ text: msg`Next`, style: "bold" });
  status.steps.push([["--help"], msg`List the commands`]);
  const rows = status.steps.map(([words, purpose]) => [screen.command(...words, ...cli.globalWords), purpose]);
  screen.table(rows, { indent: 2, keepWhole: true });
}
