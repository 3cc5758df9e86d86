import * as v from "valibot";
import { defineOperation, described, ShortText } from "../operation.js";

const Token = v.object({
  id: v.string(),
  role: v.picklist(["operator", "agent", "console", "login"]),
  agent: v.nullable(v.string()),
  name: v.string(),
  createdAt: v.string(),
  expiresAt: v.nullable(v.string()),
});

export const gatewayInfo = defineOperation({
  id: "gateway.info",
  authority: "read",
  summary: "Give the version, the home folder that ~ stands for, and the agent of calls that name none",
  input: v.strictObject({}),
  output: v.object({ version: v.string(), homeDir: v.string(), agent: v.string() }),
});

export const agentsList = defineOperation({
  id: "agents.list",
  authority: "read",
  summary: "List main, and the agents that the config names or that have a session",
  input: v.strictObject({}),
  output: v.object({ agents: v.array(v.object({ id: v.string() })) }),
});

export const tokensCreate = defineOperation({
  id: "gateway.tokens.create",
  authority: "grant",
  summary: "Make a gateway token, which is shown only this once",
  input: v.strictObject({
    role: described("operator, or agent for the agent that --agent names", v.picklist(["operator", "agent"])),
    name: v.optional(described("A label, such as who holds it", v.pipe(ShortText, v.maxLength(200)))),
    days: v.optional(
      described(
        "Days until it expires (default: never)",
        v.pipe(v.number(), v.gtValue(0, "must be above 0"), v.maxValue(36_500)),
      ),
    ),
  }),
  output: v.object({ ...Token.entries, token: v.string() }),
});

export const tokensList = defineOperation({
  id: "gateway.tokens.list",
  authority: "read",
  summary: "List the gateway's tokens, without their values",
  input: v.strictObject({}),
  output: v.object({ tokens: v.array(Token) }),
});

export const tokensRevoke = defineOperation({
  id: "gateway.tokens.revoke",
  authority: "grant",
  summary: "Revoke a gateway token, and end its open streams",
  input: v.strictObject({ id: described("The token's id", ShortText) }),
  output: Token,
});

export const gatewayLink = defineOperation({
  id: "gateway.link",
  authority: "grant",
  summary: "Make a one-time link that logs a browser in to the console",
  input: v.strictObject({}),
  output: v.object({ url: v.string(), code: v.string(), expiresAt: v.nullable(v.string()) }),
});
