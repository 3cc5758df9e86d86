import { createHash } from "node:crypto";
import fs from "node:fs";
import * as v from "valibot";
import { describe, expect, test, vi } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { typedSkill } from "../support/typed-skills.js";
import { createWorld, skillMd } from "../support/world.js";
import { choose, connectClient, ERAS } from "./client.js";

const DOWNLOADS = { "home/Downloads/项目资料.pdf": "a", "home/Downloads/photo.png": "b" };
const target = { target_dir: "~/Downloads" };
const inDownloads = (world) => fs.readdirSync(world.at("home/Downloads")).sort();
const UNTOUCHED = ["photo.png", "项目资料.pdf"];
const mayPreview = { skills: { entries: { download_archiver: { paths: ["~/Downloads"] } } } };
const Anything = v.looseObject({});

describe.each(ERAS)("protocol %s", (version, mode) => {
  test.skipIf(!hasBubblewrap)("finds hello-world, reads it and runs it in the sandbox", async () => {
    const { client, call } = await connectClient(createWorld(), { mode });
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect(client.getInstructions()).toContain("<name>hello-world</name>");
    expect((await call("skills_search", { query: "say hello world" })).matches[0].name).toBe("hello-world");
    expect((await call("skill_read", { name: "hello-world" })).content).toContain("echo");
    expect(await call("exec", { command: "echo hello", skill: "hello-world" })).toMatchObject({
      status: "ran",
      where: "sandbox",
      stdout: "hello\n",
    });
  });

  test.skipIf(!hasBubblewrap)("without forms: preview, approve in a terminal, apply, undo", async () => {
    const world = createWorld({ files: DOWNLOADS, config: mayPreview });
    const { call, callTool } = await connectClient(world, { mode });
    const preview = await call("download_archiver", target);
    expect(preview).toMatchObject({ status: "success", preview_only: true, moved: 0 });
    const waiting = await callTool("run_apply", { id: preview.run.id });
    const { approvalId, status } = waiting.structuredContent;
    expect([status, waiting.isError, inDownloads(world)]).toEqual(["needs_approval", false, UNTOUCHED]);
    expect(waiting.content[0].text).toContain(`skillmoat approvals resolve ${approvalId} allow-once`);
    world.json("approvals", "resolve", approvalId, "allow-once");
    expect(await call("run_apply", { id: preview.run.id })).toMatchObject({ status: "success", moved: 2 });
    expect(inDownloads(world)).toEqual(["documents", "images"]);
    expect(await call("run_undo", { id: preview.run.id })).toMatchObject({ restored: 2 });
    expect(inDownloads(world)).toEqual(UNTOUCHED);
  });

  test.skipIf(!hasBubblewrap)("with forms: asks for the path and then the plan, and applies only what was shown", async () => {
    const world = createWorld({ files: DOWNLOADS });
    const reply = ({ message }) => {
      if (message.includes("→")) world.write({ "home/Downloads/late.zip": "c" });
      return choose(message.includes("→") ? "allow-once" : "allow-always")();
    };
    const { call, forms } = await connectClient(world, { mode, reply });
    expect(await call("download_archiver", { ...target, preview_only: false })).toMatchObject({ status: "success", moved: 2 });
    expect(inDownloads(world)).toEqual(["documents", "images", "late.zip"]);
    expect(forms.map(({ requestedSchema }) => requestedSchema.properties.decision.enum.length)).toEqual([3, 2]);
    expect(forms[1].message).toContain("documents/pdf/项目资料.pdf");
    expect((await call("download_archiver", target)).status).toBe("success");
    expect(forms).toHaveLength(2);
  });

  test.skipIf(!hasBubblewrap)("a declined form refuses, and a dismissed or empty one leaves the request pending", async () => {
    const world = createWorld({ files: DOWNLOADS, config: mayPreview });
    const replies = [{ action: "cancel" }, { action: "accept", content: {} }, { action: "decline" }];
    const { call, callTool } = await connectClient(world, { mode, reply: () => replies.shift() });
    const { id } = (await call("skill_run", { name: "download_archiver", inputs: target })).run;
    expect((await call("run_apply", { id })).status).toBe("needs_approval");
    expect((await call("run_apply", { id })).status).toBe("needs_approval");
    expect(await callTool("run_apply", { id })).toMatchObject({
      isError: true,
      structuredContent: { error: { code: "approval_denied" } },
    });
    expect(inDownloads(world)).toEqual(UNTOUCHED);
  });

  test("a command on the host is put to the person", async () => {
    const world = createWorld({ config: { agents: { defaults: { sandbox: { mode: "off" } } } } });
    const { call, forms } = await connectClient(world, { mode, reply: choose("allow-once") });
    expect(await call("exec", { command: "uname" })).toMatchObject({ status: "ran", where: "host", exitCode: 0 });
    expect(forms[0].message).toContain("uname");
  });

  test("announces a new skill, and refuses a disabled one from that moment", async () => {
    const world = createWorld();
    const changes = [];
    const listChanged = { tools: { debounceMs: 0, onChanged: (_error, tools) => changes.push(tools.map(({ name }) => name)) } };
    const { callTool } = await connectClient(world, { mode, options: { listChanged } });
    world.write(typedSkill("fresh", "print({});"));
    await vi.waitFor(() => expect(changes.at(-1)).toContain("fresh"), 10_000);
    world.setConfig({ skills: { entries: { fresh: { enabled: false } } } });
    expect(await callTool("fresh", {})).toMatchObject({
      isError: true,
      structuredContent: { error: { code: "skill_not_ready" } },
    });
    await vi.waitFor(() => expect(changes.at(-1)).not.toContain("fresh"), 10_000);
  });

  test("serves prompts and the skills extension, with true digests and without private files", async () => {
    const world = createWorld({
      config: { skills: { allowBundled: ["download_archiver", "hello-world"] } },
      files: {
        "ws/skills/notes/SKILL.md": skillMd("notes"),
        "ws/skills/notes/references/说明 1.md": "More.",
        "ws/skills/notes/.env": "KEY=1",
        "ws/skills/gated/SKILL.md": skillMd("天气", 'metadata: {"openclaw":{"emoji":"x"}}'),
        "ws/skills/quiet/SKILL.md": skillMd("quiet", "user-invocable: false"),
        "ws/skills/manual/SKILL.md": skillMd("manual", "disable-model-invocation: true"),
      },
    });
    const { client } = await connectClient(world, { mode });
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual([
      "download_archiver",
      "hello-world",
      "manual",
      "notes",
      "天气",
    ]);
    const { messages } = await client.getPrompt({ name: "manual", arguments: { request: "do it" } });
    expect(messages[0].content.text).toMatch(/Follow the steps[\s\S]*do it/);
    await expect(client.getPrompt({ name: "quiet" })).rejects.toThrow("no prompt");

    const { skills } = await client.request({ method: "skills/list", params: {} }, Anything);
    expect(skills.map(({ frontmatter }) => frontmatter.name)).toEqual([
      "download-archiver",
      "hello-world",
      "notes",
      "quiet",
      expect.stringMatching(/^skill-/),
    ]);
    expect(skills[2].resources).toHaveLength(2);
    for (const { uri, digest } of skills.flatMap(({ resources }) => resources)) {
      const { text } = (await client.readResource({ uri })).contents[0];
      expect(`sha256:${createHash("sha256").update(text).digest("hex")}`).toBe(digest);
    }
    expect((await client.readResource({ uri: "skill://notes/SKILL.md" })).contents[0].text).toBe(skillMd("notes"));
    for (const uri of ["skill://notes/.env", "skill://notes/..%2Fquiet%2FSKILL.md"])
      await expect(client.readResource({ uri })).rejects.toThrow();
  });
});

/** Pipes whole requests in, as a script would, and gives the answers. */
function pipe(world, messages, args = []) {
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  const { stdout, status } = world.cli(["mcp", ...args], { input });
  expect(status).toBe(0);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const initialize = (protocolVersion) => ({
  id: 1,
  method: "initialize",
  params: { protocolVersion, capabilities: {}, clientInfo: { name: "t", version: "1" } },
});

test.each(["2024-11-05", "2025-03-26", "2025-06-18"])("speaks %s, with nothing else on stdout", (version) => {
  const world = createWorld({ config: { misspelt: true }, files: { "ws/skills/broken/SKILL.md": "---\nname: [" } });
  const call = { id: 2, method: "tools/call", params: { name: "skills_search", arguments: { query: "tidy downloads" } } };
  const answers = pipe(world, [initialize(version), { method: "notifications/initialized" }, call]);
  expect(answers.map(({ id }) => id)).toEqual([1, 2]);
  expect(answers[0].result.protocolVersion).toBe(version);
  expect(answers[1].result.content[0].text).toContain("download_archiver");
});

test("never serves the main session, even when asked to", () => {
  const world = createWorld();
  pipe(world, [initialize("2025-11-25")], ["--session", "main"]);
  expect(world.json("sessions", "list").sessions.map(({ key }) => key)).toEqual(["agent:main:mcp:main"]);
});

test("a request state works once, and only for the call that it came from", async () => {
  const world = createWorld({ config: { agents: { defaults: { sandbox: { mode: "off" } } } } });
  const { child, output } = world.start(["mcp"]);
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  let id = 0;
  const exec = (command, more) => {
    child.stdin.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "tools/call", params: { name: "exec", arguments: { command }, _meta, ...more } })}\n`,
    );
    return vi.waitFor(() => JSON.parse(output.stdout.split("\n")[id - 1]), 10_000);
  };
  const inputResponses = { approval: choose("allow-once")() };
  const { requestState } = (await exec("uname", { inputResponses })).result;
  expect((await exec("uname", { inputResponses, requestState: "made-up" })).error.code).toBe(-32602);
  expect((await exec("id", { inputResponses, requestState })).error.code).toBe(-32602);
  expect((await exec("uname", { inputResponses, requestState })).result.structuredContent.status).toBe("ran");
  expect((await exec("uname", { inputResponses, requestState })).error.code).toBe(-32602);
});
