// The CLI as a client of the gateway. It uses node:http, since fetch takes longer to load than a call takes.

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { errnoOf, failure, invalid, messageOf, SkillmoatError } from "../../core/base/errors.js";
import { gatewayUrl } from "../../core/base/gateway-url.js";
import { proxyForUrl } from "../../core/base/outbound-proxy.js";
import { resolveUserPath } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import type { Machine } from "../../core/config/machine.js";
import type { Caller } from "../../core/context/runtime.js";
import type { Operation, ResultOf } from "../../operations/operation.js";
import { OUTCOME_HEADER, routeOf, STREAM_TYPE, type StreamLine } from "./protocol.js";

/** The gateway sends a keep-alive every 15 s while a call runs, so a silence this long means that the connection is lost. */
const SILENCE_MS = 60_000;

async function post(url: URL, token: string, input: unknown, signal: AbortSignal | undefined): Promise<IncomingMessage> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const headers = { authorization: `Bearer ${token}`, accept: STREAM_TYPE, "content-type": "application/json" };
  const proxy = proxyForUrl(url);
  const agent = proxy && (await import("../../core/base/proxy-agent.js")).proxyAgent(url, proxy);
  const sent = request(url, { method: "POST", agent, headers, signal, timeout: SILENCE_MS });
  sent.on("timeout", () => sent.destroy(new Error("timed out")));
  const answered = once(sent, "response");
  // Pass a late error on to the socket, so that the code reading the response sees it.
  sent.on("error", (error) => sent.socket?.destroy(error));
  sent.end(JSON.stringify(input));
  try {
    return ((await answered) as [IncomingMessage])[0];
  } catch (error) {
    if (/^(ECONNRESET|EPIPE)$/.test(errnoOf(error) ?? "")) throw connectionLost(url);
    const hint = "Check the address, and that `skillmoat gateway` runs there. NODE_EXTRA_CA_CERTS names a private certificate.";
    throw failure("unreachable", `The gateway at ${url.origin} is unreachable (${messageOf(error) || errnoOf(error)}).`, hint);
  }
}

function connectionLost(url: URL): SkillmoatError {
  const message = `The connection to ${url.origin} ended before the answer, so the call may or may not have taken effect.`;
  return failure("connection_lost", message, "The audit log says what happened. Look there before you repeat it.");
}

function parseLine(text: string): StreamLine | undefined {
  try {
    const line: unknown = JSON.parse(text);
    return isRecord(line) ? line : undefined;
  } catch {
    return undefined;
  }
}

/** Like `invoke`, but has the gateway run the operation, with the caller's token. */
export async function callGateway<O extends Operation>(
  address: string,
  machine: Machine,
  { agent, session, workspace, interaction, signal }: Caller,
  operation: O,
  input: unknown,
): Promise<ResultOf<O>> {
  const url = gatewayUrl(address, routeOf(operation.id), machine.env);
  const token = machine.env.SKILLMOAT_GATEWAY_TOKEN?.trim() ?? "";
  if (!/^[\x21-\x7e]+$/.test(token)) {
    const hint = "The operator makes one with `skillmoat gateway token create agent`.";
    throw invalid("token_missing", "--gateway needs a token in SKILLMOAT_GATEWAY_TOKEN.", hint);
  }
  const query = {
    agent,
    session,
    workspace: workspace && resolveUserPath(workspace, machine.homeDir, machine.cwd),
    base: machine.cwd,
  };
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);

  const response = await post(url, token, input, signal);
  const lines = createInterface({ input: response }).on("error", () => lines.close());
  let last: StreamLine = {};
  lines.on("line", (text) => {
    const line = parseLine(text) ?? {};
    if (line.notice !== undefined) interaction.notice(line.notice);
    if (line.progress) interaction.progress?.(line.progress.label, line.progress.done, line.progress.total);
    const shown = line.output && interaction.output?.(line.output.stream, Buffer.from(line.output.base64, "base64"));
    if (shown instanceof Promise) {
      response.pause();
      void shown.then(() => response.resume());
    }
    if (line.error || line.outcome) last = line;
  });
  await new Promise((resolve) => lines.once("close", resolve));

  const outcome = last.outcome ?? (response.headers[OUTCOME_HEADER] as StreamLine["outcome"]);
  if (last.error && outcome !== undefined && outcome !== "done") {
    const { message, hint } = last.error.texts ?? last.error;
    throw new SkillmoatError(last.error.code, message, { hint, outcome });
  }
  if (last.outcome !== undefined) return last.result as ResultOf<O>;
  if (response.headers["content-type"] === STREAM_TYPE) throw connectionLost(url);
  throw failure(
    "not_a_gateway",
    `${url.origin} answered ${response.statusCode}, and not as a gateway does.`,
    "Check the address.",
  );
}
