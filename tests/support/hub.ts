import { onTestFinished } from "vitest";
import { openHubStore } from "../../src/hub/store/open.js";
import { createToken } from "../../src/hub/tokens.js";
import { eventually } from "./gateway.js";
import { createWorld, skillMd } from "./world.js";

/** Starts one replica of the operator's hub, as a process on a free port. Routes are what follows `/api/v1/`. */
export async function startReplica(operator, tokens, args = []) {
  const process = operator.start(["hub", "serve", "--json", "--port", "0", ...args]);
  const started = await eventually(() => {
    if (!process.output.stdout.endsWith("\n")) throw new Error(`The hub did not start: ${process.output.stderr}`);
    return JSON.parse(process.output.stdout);
  });
  if (started.error) throw new Error(started.error.code);

  async function call(method, route, { as, body, headers } = {}) {
    const isJson = body?.constructor === Object;
    const response = await fetch(new URL(route, `${started.url}/api/v1/`), {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(as && { authorization: `Bearer ${tokens[as] ?? as}` }),
        ...(isJson && { "content-type": "application/json" }),
        ...headers,
      },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const json = response.headers.get("content-type")?.includes("/json") ? JSON.parse(bytes) : undefined;
    return { status: response.status, headers: response.headers, bytes, text: bytes.toString(), json };
  }

  return {
    ...started,
    ...process,
    call,
    get: (route, as) => call("GET", route, { as }),
    post: (route, body, as = "acme") => call("POST", route, { as, body }),
    /** `files` is an object by path, or a list of pairs. */
    publish(slug, version, files = { "SKILL.md": skillMd(slug) }, { as = "acme", ...payload } = {}) {
      const body = new FormData();
      body.set("payload", JSON.stringify({ slug, version, ...payload }));
      for (const [path, text] of Array.isArray(files) ? files : Object.entries(files))
        body.append("files", new Blob([text]), path);
      return call("POST", "skills", { as, body });
    },
    stop(signal = "SIGTERM") {
      process.child.kill(signal);
      return process.done;
    },
  };
}

/** A hub on a machine of its own, with tokens for `acme` and `rival`. `records` is a connection to its store. */
export async function startHub({ database, args, env = {}, ...options } = {}) {
  const operator = createWorld({ ...options, env: { ...env, ...(database && { SKILLMOAT_HUB_DATABASE: database }) } });
  const records = await openHubStore(await operator.context());
  onTestFinished(() => records.close());
  const tokens = { acme: (await createToken(records, "acme")).token, rival: (await createToken(records, "rival")).token };
  return {
    ...(await startReplica(operator, tokens, args)),
    operator,
    records,
    tokens,
    /** Runs `skillmoat hub …` as the operator. */
    command: (...words) => operator.start(["--json", "hub", ...words]).done,
    replica: (more = args) => startReplica(operator, tokens, more),
  };
}
