import type { BackendName, ContainerSpec, DockerSettings, SandboxProfile } from "./profile.js";
import { limitsOf } from "./settings.js";

/** A sandbox for inspecting an image: no mounts, no network, and nothing that outlives the run. */
export function imageProfile(backend: BackendName, container: ContainerSpec, docker: DockerSettings): SandboxProfile {
  return {
    backend,
    mounts: [],
    placeholders: [],
    forbidden: [],
    cwd: "/tmp",
    searchPath: undefined,
    programDirs: [],
    env: {},
    network: "none",
    limits: limitsOf(docker),
    staged: [],
    scope: undefined,
    container,
  };
}
