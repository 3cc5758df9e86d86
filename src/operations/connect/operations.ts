import * as v from "valibot";
import { HOST_NAMES, SCOPES } from "../../agents/hosts/names.js";
import { defineOperation, described, flag, type Handler, ShortText } from "../operation.js";

export const connect = defineOperation({
  id: "connect",
  authority: "grant",
  summary: "Register skillmoat's MCP server with an agent host",
  input: v.strictObject({
    host: described(`One of ${HOST_NAMES.join(", ")}`, v.picklist(HOST_NAMES)),
    scope: v.optional(described("Whose config to edit (default: project for claude-code, else user)", v.picklist(SCOPES))),
    remove: flag("Take the registration out again"),
    dryRun: flag("Only show the change"),
    allowDownloads: flag("Let agents preview download_archiver in ~/Downloads without asking"),
    serverOptions: v.optional(described("Options for `skillmoat mcp`, such as --agent docs", v.array(ShortText))),
  }),
  output: v.object({
    host: v.string(),
    scope: v.picklist(SCOPES),
    file: v.string(),
    changed: v.boolean(),
    dryRun: v.boolean(),
    diff: v.string(),
    backup: v.optional(v.string()),
    downloads: v.object({ path: v.string(), allowed: v.boolean() }),
  }),
  load: async (checked): Promise<Handler> => checked((await import("./connect.js")).connectHost),
});
