import type { ContainerSpec, DockerSettings, Network } from "./profile.js";
import { opensNetwork, unsafeSetting } from "./settings.js";

/** The image that `sandbox build` makes. The `localhost` prefix stops an engine or cluster from pulling a stranger's image. */
export const DEFAULT_IMAGE = "localhost/skillmoat-sandbox:bookworm";
/** The fallback on a machine that has this image but not the default one. */
export const OPENCLAW_IMAGE = "openclaw-sandbox:bookworm-slim";

/** Turns the `docker.*` settings into options of `docker run`, which Podman shares. */
export function containerSpec(docker: DockerSettings, network: Network, variant: string): ContainerSpec {
  const each = (option: string, values: readonly (string | number | undefined)[] = []): string[] =>
    values.flatMap((value) => (value === undefined || value === "" ? [] : [option, `${value}`]));
  const ulimits = Object.entries(docker.ulimits ?? {}).map(([name, limit]) =>
    typeof limit === "object" ? `${name}=${limit.soft ?? limit.hard}:${limit.hard ?? limit.soft}` : `${name}=${limit}`,
  );
  // A grant with no network configured gets the engine's default one.
  const namedNetwork = opensNetwork(docker) ? docker.network : undefined;
  const options = each("--network", [network === "all" ? namedNetwork : "none"]);
  if (network === "all") options.push(...each("--dns", docker.dns));
  options.push(...each("--add-host", docker.extraHosts));
  if (docker.readOnlyRoot !== false) options.push("--read-only");
  options.push(
    ...each("--tmpfs", docker.tmpfs ?? ["/tmp", "/var/tmp", "/run"]),
    ...each("--cap-drop", docker.capDrop ?? ["ALL"]),
    ...each("--user", [docker.user]),
    ...each("--memory-swap", [docker.memorySwap]),
    ...each("--cpus", [docker.cpus || undefined]),
    ...each("--gpus", [docker.gpus]),
    ...each("--ulimit", ulimits),
    ...each("--security-opt", [confined("seccomp", docker.seccompProfile), confined("apparmor", docker.apparmorProfile)]),
  );
  const setupCommand = [docker.setupCommand ?? []].flat().join("\n").trim() || undefined;
  return {
    image: docker.image ?? DEFAULT_IMAGE,
    prefix: docker.containerPrefix ?? "skillmoat-sbx-",
    options,
    setupCommand,
    variant,
  };
}

function confined(kind: "seccomp" | "apparmor", profile: string | undefined): string | undefined {
  if (profile?.trim().toLowerCase() !== "unconfined") return profile && `${kind}=${profile}`;
  throw unsafeSetting(
    `sandbox.docker.${kind}Profile "unconfined" would turn that protection off.`,
    "Remove it, or name a profile.",
  );
}
