import * as v from "valibot";
import { defineOperation, described, ShortText, Strings } from "../operation.js";

const Named = described("The node's id or name", ShortText);
const Node = v.object({
  id: v.string(),
  name: v.string(),
  status: v.picklist(["pending", "paired", "revoked"]),
  connected: v.boolean(),
  platform: v.string(),
  address: v.string(),
  lastSeenAt: v.string(),
  programs: described("As last reported", Strings),
  skills: described("As last reported", Strings),
});

export const nodesList = defineOperation({
  id: "nodes.list",
  authority: "read",
  summary: "List the remote nodes, and those that ask to be paired",
  input: v.strictObject({}),
  output: v.object({ nodes: v.array(Node) }),
});

export const nodesApprove = defineOperation({
  id: "nodes.approve",
  authority: "grant",
  summary: "Pair a node, so that it may connect",
  input: v.strictObject({ node: Named, name: v.optional(described("Know it by this name", ShortText)) }),
  output: Node,
});

export const nodesRevoke = defineOperation({
  id: "nodes.revoke",
  authority: "grant",
  summary: "Drop a node at once, and refuse its token for good",
  input: v.strictObject({ node: Named }),
  output: Node,
});
