// A model that answers each turn with the next step of a script, and records what the host sent.
import http from "node:http";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { formatOf, sendJson } from "./wire-formats.js";

/** "skills_search" finds "mcp__skillmoat__skills_search", and a tool of that name in a namespace. */
function findOffered(tools, name) {
  const fullName = (tool) => (tool.namespace ? `${tool.namespace}_${tool.name}` : tool.name).replace(/_+/g, "_");
  return tools.find((tool) => tool.name === name) ?? tools.find((tool) => fullName(tool).endsWith(`_${name}`));
}

/**
 * Serves the model on a Unix socket, which can be reached from another network namespace.
 * A step is `{ text }`, `{ tool, args }`, or a function of the latest tool result that returns one.
 * `requests` holds all that came, and `turns` the requests of the current script that offered tools.
 */
export async function startScriptedModel(socket) {
  const model = { socket, script: [], turns: [], requests: [] };
  model.play = (script) => Object.assign(model, { script: [...script], turns: [] });

  async function nextStep(format, body, headers) {
    const tools = format.tools(body);
    // Titles and summaries are asked for without tools, and use up no step.
    if (tools.length === 0) return { text: "ok" };
    const results = format.results(body);
    model.turns.push({ body, headers, tools, results });
    let step = model.script.shift() ?? { text: "done" };
    if (typeof step === "function") step = await step(results.at(-1) ?? "");
    if (!step.tool) return step;
    const offered = findOffered(tools, step.tool);
    return { ...step, offered, name: offered?.name ?? step.tool };
  }

  const server = http.createServer(async (request, response) => {
    const { url, headers } = request;
    let raw = Buffer.concat(await request.toArray());
    if (headers["content-encoding"] === "gzip") raw = gunzipSync(raw);
    const body = raw.length > 0 ? JSON.parse(raw.toString()) : {};
    model.requests.push({ url, headers, body });
    const route = url.split("?")[0];
    if (/count_?tokens$/i.test(route)) return sendJson(response, { input_tokens: 1, totalTokens: 1 });
    const format = request.method === "POST" && formatOf(route);
    if (!format) return sendJson(response, { error: { message: "not scripted" } }, 404);
    const step = await nextStep(format, body, headers);
    format.reply(response, body, step, `${process.pid}${model.requests.length}`, url);
  });
  await new Promise((resolve) => server.listen(socket, resolve));
  onTestFinished(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  return model;
}
