import { msg } from "../../../core/base/message.js";
import type { ResultOf } from "../../../operations/operation.js";
import * as workshop from "../../../operations/workshop/operations.js";
import type { Flag } from "../arguments.js";
import { type Command, operationCommand } from "../command.js";
import { withProposalFiles } from "../proposal-files.js";
import type { Screen } from "../screen.js";

const views = (): Promise<typeof import("../views/workshop.js")> => import("../views/workshop.js");

const FILE_FLAGS: Flag[] = [
  { key: "proposal", type: "string", help: "A file with a whole SKILL.md, or only a body; - for standard input" },
  { key: "proposalDir", type: "string", help: "A folder with the files to write; others stay as they are" },
];

const proposing = {
  hidden: ["files" as const],
  extraFlags: FILE_FLAGS,
  prepare: withProposalFiles,
  render({ id, name, revision }: ResultOf<typeof workshop.workshopRevise>, screen: Screen): void {
    screen.line(msg`Proposal ${id} for ${name} is pending, at revision ${revision}. Nothing has changed yet.`);
    screen.line(msg`To review it: `, screen.command("skills", "workshop", "inspect", id));
  },
};

const deciding = {
  positionals: ["id" as const],
  render: async (result: ResultOf<typeof workshop.workshopApply>, screen: Screen): Promise<void> =>
    (await views()).showDecision(result, screen),
};

export const COMMANDS: Command[] = [
  operationCommand(workshop.workshopProposeCreate, {
    name: "skills workshop propose-create",
    example:
      'skills workshop propose-create --name standup --description "Drafts a stand-up note. Use when asked for one." --proposal draft.md',
    ...proposing,
  }),
  operationCommand(workshop.workshopProposeUpdate, {
    name: "skills workshop propose-update",
    example: "skills workshop propose-update standup --proposal draft.md",
    positionals: ["name"],
    ...proposing,
  }),
  operationCommand(workshop.workshopRevise, {
    name: "skills workshop revise",
    example: "skills workshop revise prop_3fa85f645717 --proposal draft.md",
    positionals: ["id"],
    ...proposing,
  }),
  operationCommand(workshop.workshopList, {
    name: "skills workshop list",
    example: "skills workshop list --status pending",
    render: async (result, screen) => (await views()).showProposals(result, screen),
  }),
  operationCommand(workshop.workshopInspect, {
    name: "skills workshop inspect",
    example: "skills workshop inspect prop_3fa85f645717",
    positionals: ["id"],
    render: async (result, screen) => (await views()).showReview(result, screen),
  }),
  operationCommand(workshop.workshopApply, {
    name: "skills workshop apply",
    example: "skills workshop apply prop_3fa85f645717",
    ...deciding,
  }),
  operationCommand(workshop.workshopReject, {
    name: "skills workshop reject",
    example: "skills workshop reject prop_3fa85f645717",
    ...deciding,
  }),
  operationCommand(workshop.workshopQuarantine, {
    name: "skills workshop quarantine",
    example: 'skills workshop quarantine prop_3fa85f645717 --reason "reads ~/.ssh"',
    ...deciding,
  }),
];
