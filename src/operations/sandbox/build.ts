import path from "node:path";
import { failure, invalid, refusal, SkillmoatError } from "../../core/base/errors.js";
import { asMessage, joined, msg } from "../../core/base/message.js";
import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { findBackend } from "../../guard/sandbox/backends/backends.js";
import {
  checkEngine,
  type EngineClient,
  engineClient,
  errorTextOf,
  imageId,
} from "../../guard/sandbox/backends/container/engine.js";
import { listContainers, removeContainers } from "../../guard/sandbox/backends/container/inventory.js";
import { DEFAULT_IMAGE, OPENCLAW_IMAGE } from "../../guard/sandbox/profile/container-spec.js";
import { type Engine, SANDBOX_UNAVAILABLE } from "../../guard/sandbox/profile/profile.js";
import { backendMachine, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { sandboxBuild } from "./operations.js";

const ENGINES: readonly Engine[] = ["docker", "podman"];
const BUILD_TIMEOUT_MS = 3_600_000;
const IMAGE_NAME = /^[a-z\d][\w.:/@-]{0,500}$/i;
const SET = "skillmoat config set agents.defaults.sandbox";

/** The configured back end's engine if that is Docker or Podman. Otherwise, the first of the two that responds. */
async function workingEngine(context: Context): Promise<EngineClient> {
  const { backend } = sandboxSettings(context);
  const chosen = ENGINES.filter((engine) => engine === backend);
  const problems: SkillmoatError[] = [];
  for (const engine of chosen.length > 0 ? chosen : ENGINES) {
    try {
      const client = engineClient(engine, backendMachine(context));
      await imageId(client, DEFAULT_IMAGE);
      return client;
    } catch (error) {
      if (!(error instanceof SkillmoatError) || chosen.length > 0) throw error;
      problems.push(error);
    }
  }
  const causes = problems.map(({ message }) => asMessage(message));
  throw refusal(
    SANDBOX_UNAVAILABLE,
    joined(causes, " "),
    "Building the image needs Docker or Podman. Install or start one of them.",
  );
}

/** A container keeps the image that it was made from, so the next command must get a new one. */
async function retireContainers(client: EngineClient): Promise<void> {
  const containers = await listContainers(client);
  const outdated = containers.filter(({ image, busy }) => !busy && (image === DEFAULT_IMAGE || image.endsWith(OPENCLAW_IMAGE)));
  await removeContainers(
    client,
    outdated.map(({ name }) => name),
  );
}

/** The commands that the person must still run before the sandbox uses the image. */
function nextSteps(context: Context, engine: Engine): string[] {
  const { backend, docker } = sandboxSettings(context);
  if (findBackend(backend)?.isRemote) {
    const target = DEFAULT_IMAGE.replace("localhost", "YOUR_REGISTRY");
    return [`${engine} tag ${DEFAULT_IMAGE} ${target}`, `${engine} push ${target}`, `${SET}.docker.image ${target}`];
  }
  const steps: string[] = [];
  if (backend !== engine) steps.push(`${SET}.backend ${engine}`);
  if (docker.image !== undefined && docker.image !== DEFAULT_IMAGE) steps.push(`${SET}.docker.image ${DEFAULT_IMAGE}`);
  return steps;
}

export async function buildImage(
  context: Context,
  { base }: InputOf<typeof sandboxBuild>,
): Promise<ResultOf<typeof sandboxBuild>> {
  if (base !== undefined && !IMAGE_NAME.test(base)) {
    throw invalid(
      "invalid_input",
      msg`${base} is not the name of an image.`,
      "Write it like docker.io/library/node:24-bookworm-slim.",
    );
  }
  const client = await workingEngine(context);
  const folder = path.join(context.machine.packageDir, "image");
  const args = ["build", "--tag", DEFAULT_IMAGE, "--file", path.join(folder, "Containerfile")];
  if (base !== undefined) args.push("--build-arg", `BASE=${base}`);
  const built = await client.call([...args, folder], {
    timeoutMs: BUILD_TIMEOUT_MS,
    signal: context.signal,
    onOutput: (_stream, chunk) => context.interaction.notice(chunk.toString().trimEnd()),
  });
  const isBuilt = built.ending === "exited" && built.exitCode === 0;
  appendEvent(context, { action: "sandbox.build", outcome: isBuilt ? "done" : "failed", subject: DEFAULT_IMAGE });
  if (!isBuilt) {
    throw failure(
      "image_build_failed",
      msg`${client.engine} could not build the image: ${errorTextOf(built)}`,
      "It needs Docker Hub, Debian's packages and PyPI. Where Docker Hub is out of reach, give --base a mirror's node:24-bookworm-slim.",
    );
  }
  await retireContainers(client);
  const { id } = await checkEngine(client, DEFAULT_IMAGE);
  return { image: DEFAULT_IMAGE, id, engine: client.engine, nextSteps: nextSteps(context, client.engine) };
}
