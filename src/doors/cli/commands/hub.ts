import { counted } from "../../../core/base/amounts.js";
import type { HubOptions } from "../../../hub/server.js";
import {
  hubBlock,
  hubRescan,
  hubTokenCreate,
  hubTokenList,
  hubTokenRevoke,
  hubUnblock,
  skillsPinKey,
  skillsPublish,
} from "../../../operations/hub/operations.js";
import type { ResultOf } from "../../../operations/operation.js";
import type { Cli } from "../cli.js";
import { type Command, operationCommand } from "../command.js";
import type { Screen } from "../screen.js";
import { untilStopped } from "../until-stopped.js";
import { localTime } from "../views/local-time.js";

async function serve(cli: Cli, options: HubOptions): Promise<number> {
  const stopped = untilStopped();
  const { startHub } = await import("../../../hub/server.js");
  const { close, ...started } = await startHub(await cli.context(), options);
  if (cli.json) cli.printJson(started);
  else {
    const screen = await cli.screen();
    screen.line("The hub listens on ", { text: started.url, style: "bold" });
    const rows = [
      ["Store", screen.path(started.store)],
      ["Signing key", started.keyId],
      ["Reading", started.private ? "needs a token" : "is open to whoever can reach it"],
      ["New token", screen.command("hub", "token", "create", "USER")],
    ];
    screen.table(rows, { indent: 2, keepWhole: true });
  }
  await stopped;
  await close();
  return 0;
}

function showStanding({ slug, versions }: ResultOf<typeof hubBlock>, screen: Screen): void {
  for (const { version, status } of versions) screen.line(`${slug}@${version} is ${status}.`);
}

function showPublication(result: ResultOf<typeof skillsPublish>, screen: Screen): void {
  const { status, registry, owner, slug, version, verdict, files, leftOut, pageUrl } = result;
  const name = `@${owner}/${slug}@${version}`;
  if (status === "unchanged") {
    screen.line(`${name} already has these files, so nothing was published.`);
    return;
  }
  screen.line(
    `${status === "checked" ? "Would publish" : "Published"} ${name} to ${registry}: ${counted(files.length, "file")}, ${verdict}.`,
  );
  if (status === "checked") for (const file of files) screen.line(`  ${file}`);
  if (leftOut.length > 0) screen.line({ text: `Left out: ${leftOut.join(", ")}`, style: "dim" });
  if (status === "pending") screen.line("It can be installed once the registry's scans have answered.");
  if (pageUrl) screen.line({ text: pageUrl, style: "cyan" });
}

export const COMMANDS: Command[] = [
  {
    name: "hub serve",
    summary: "Serve a skill registry of your own, which speaks ClawHub's protocol",
    example: "hub serve --port 8790",
    positionals: [],
    flags: [
      { key: "port", type: "number", help: "The port (default: 8790; 0 takes any free one)" },
      { key: "bind", type: "string", help: "The address to listen on (default: 127.0.0.1)" },
      { key: "private", type: "boolean", help: "Require a token for reading too" },
      { key: "publicUrl", type: "string", help: "The address that clients use, behind a proxy" },
      { key: "database", type: "string", help: "Keep everything in PostgreSQL at this URL (or set SKILLMOAT_HUB_DATABASE)" },
      { key: "newKey", type: "boolean", help: "Replace the signing key; every client must then pin the new one" },
    ],
    run: serve,
  },
  operationCommand(hubTokenCreate, {
    example: "hub token create acme --label ci",
    positionals: ["user"],
    render({ id, user, token }, screen, { cli }) {
      cli.caller.interaction.notice(`Token ${id} for @${user}, shown only now. Clients read it from CLAWHUB_TOKEN.`);
      screen.line(token);
    },
  }),
  operationCommand(hubTokenList, {
    example: "hub token list",
    render({ tokens }, screen) {
      if (tokens.length === 0) return screen.line("No tokens. Make one with ", screen.command("hub", "token", "create", "USER"));
      const rows = tokens.map(({ id, user, createdAt, revokedAt, label }) => [
        id,
        user,
        localTime(createdAt),
        revokedAt ? "revoked" : "active",
        label,
      ]);
      screen.table(rows, { header: ["ID", "USER", "CREATED", "STATE", "LABEL"] });
    },
  }),
  operationCommand(hubTokenRevoke, {
    example: "hub token revoke tok_3fa85f645717",
    positionals: ["id"],
    render: ({ revoked }, screen) => screen.line(`Revoked ${revoked.join(", ")}.`),
  }),
  operationCommand(hubBlock, {
    example: 'hub block notes@1.2.0 --reason "Leaks drafts"',
    positionals: ["skill"],
    render: showStanding,
  }),
  operationCommand(hubUnblock, {
    example: "hub unblock notes@1.2.0",
    positionals: ["skill"],
    render: showStanding,
  }),
  operationCommand(hubRescan, {
    example: "hub rescan notes",
    positionals: ["skill"],
    render: ({ queued }, screen) => screen.line(`A running hub will scan ${counted(queued, "version")} again.`),
  }),
  operationCommand(skillsPublish, {
    example: "skills publish ./notes --registry http://127.0.0.1:8790",
    positionals: ["dir"],
    render: showPublication,
  }),
  operationCommand(skillsPinKey, {
    example: "skills pin-key --registry http://127.0.0.1:8790",
    positionals: ["key"],
    render: ({ registry, key }, screen) =>
      screen.line(key ? `${registry} must sign with ${key}` : `No key is pinned for ${registry}.`),
  }),
];
