import { msg } from "../../../core/base/message.js";
import * as skills from "../../../operations/skills/operations.js";
import { type Command, operationCommand } from "../command.js";

const views = (): Promise<typeof import("../views/skills.js")> => import("../views/skills.js");

export const COMMANDS: Command[] = [
  operationCommand(skills.skillsList, {
    name: "skills list",
    example: "skills list --eligible",
    render: async (result, screen, { cli }) => (await views()).showSkills(result, screen, cli),
  }),
  operationCommand(skills.skillsInfo, {
    name: "skills info",
    example: "skills info download_archiver",
    positionals: ["name"],
    render: async (result, screen, { cli }) => (await views()).showSkill(result, screen, cli),
  }),
  operationCommand(skills.skillsCheck, {
    name: "skills check",
    example: "skills check --agent docs",
    render: async (result, screen) => (await views()).showCheck(result, screen),
  }),
  operationCommand(skills.skillsPrompt, {
    name: "skills prompt",
    example: "skills prompt --agent docs",
    render: ({ prompt }) => void process.stdout.write(prompt && `${prompt}\n`),
  }),
  operationCommand(skills.skillsRead, {
    name: "skills read",
    example: "skills read download_archiver rules/categories.yaml",
    positionals: ["name", "file"],
    render: ({ content }, screen) => screen.text(content),
  }),
  operationCommand(skills.skillsLink, {
    name: "skills link",
    example: "skills link ~/code/photo_sorter",
    positionals: ["dir"],
    render: ({ name, path, target }, screen) => screen.line(msg`Linked ${name}: ${screen.path(path)} → ${screen.path(target)}`),
  }),
  operationCommand(skills.skillsEnable, {
    name: "skills enable",
    example: "skills enable hello-world",
    positionals: ["name"],
    async render({ name, obstacles }, screen) {
      screen.line(obstacles.length === 0 ? msg`Enabled ${name}.` : msg`Enabled ${name}, but it is not ready:`);
      (await views()).showObstacles(obstacles, screen);
    },
  }),
  operationCommand(skills.skillsDisable, {
    name: "skills disable",
    example: "skills disable hello-world",
    positionals: ["name"],
    render: ({ name }, screen) => screen.line(msg`Disabled ${name}.`),
  }),
];
