import { msg } from "../../../core/base/message.js";
import { approvalsList } from "../../../operations/approvals/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import { permissionsList, permissionsRevoke } from "../../../operations/permissions/operations.js";
import type { Cli } from "../cli.js";
import { type Command, EXIT_CODES, operationCommand } from "../command.js";
import type { Screen, Span } from "../screen.js";
import { shortTime } from "../views/local-time.js";

function showPermissions({ permissions }: ResultOf<typeof permissionsList>, screen: Screen, cli: Cli): void {
  if (permissions.length === 0) {
    screen.line(msg`There is no standing permission. An answer of "always allow" makes one.`);
    return;
  }
  const rows = permissions.map(({ id, agent, lastUsedAt, message }): Span[] => [
    { text: id, style: "cyan" },
    agent ?? msg`every agent`,
    lastUsedAt === null ? { text: msg`not recorded`, style: "dim" } : shortTime(lastUsedAt),
    message,
  ]);
  screen.table(rows, { header: ["ID", "AGENT", "LAST USED", "ALLOWS"], keepWhole: true });
  screen.line();
  screen.line(msg`To take one back: `, screen.command("permissions", "revoke", "ID", ...cli.globalWords));
}

export const COMMANDS: Command[] = [
  {
    name: "review",
    summary: "Go through what waits for your answer, with one key for each",
    example: "review",
    positionals: [],
    flags: [],
    takesGateway: true,
    async run(cli) {
      if (!cli.json) return (await import("../review.js")).reviewWaiting(cli);
      cli.printJson(await cli.invoke(approvalsList, {}));
      return EXIT_CODES.done;
    },
  },
  operationCommand(permissionsList, {
    example: "permissions list",
    render: (result, screen, { cli }) => showPermissions(result, screen, cli),
  }),
  operationCommand(permissionsRevoke, {
    example: "permissions revoke prm_3fa85f645717",
    positionals: ["id"],
    render: ({ revoked }, screen) => screen.line(msg`Revoked: ${revoked.message}`),
  }),
];
