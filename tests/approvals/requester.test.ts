import { describe, expect, it } from "vitest";
import { translate } from "../../src/core/base/message.js";
import { OPERATOR } from "../../src/core/base/principal.js";
import { CHINESE } from "../../src/core/messages/chinese.js";
import { findOrCreateRequest } from "../../src/guard/approvals/requests.js";
import { askForHost } from "../../src/guard/network/host-request.js";
import { exec } from "../../src/operations/exec/operations.js";
import { invoke } from "../../src/operations/invoke.js";
import { createWorld } from "../support/world.js";

const ASK = {
  command: async (context) => (await invoke(context, exec, { command: "id > out" })).approvalId,
  host: (context) => askForHost(context, { skill: undefined, command: "curl", digest: "d" }, "a.invalid", []),
  packages(context) {
    const details = { skill: "demo", baseDir: "/demo", packages: [{ manager: "npm", name: "a", version: "1", isNew: true }] };
    return findOrCreateRequest(context, { kind: "packages", digest: "d", summary: "demo gets a", details }).id;
  },
};

describe.each([
  ["the operator", OPERATOR, /your terminal or console wants/i, "你的终端或控制台"],
  ["an agent", { kind: "agent", agentId: "main" }, /agent main wants/i, "智能体 main"],
])("a request that %s caused", (_who, principal, inEnglish, inChinese) => {
  it.each(Object.keys(ASK))("says so, for a %s", async (kind) => {
    const world = createWorld({ config: { agents: { defaults: { sandbox: { mode: "off" } } } } });
    const { description, texts } = world.json("approvals", "show", await ASK[kind](await world.context({ principal })));
    expect(description).toMatch(inEnglish);
    expect(translate(texts.description, CHINESE)).toContain(inChinese);
  });
});
