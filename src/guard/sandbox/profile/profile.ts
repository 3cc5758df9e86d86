import type { Duplex } from "node:stream";
import type { ChildControls, ChildResult } from "../../../core/base/child-process.js";
import { refusal, type SkillmoatError } from "../../../core/base/errors.js";
import type { Env } from "../../../core/base/find-program.js";
import type { SandboxConfig } from "../../../core/config/schema.js";
import type { PathRule } from "./path-rules.js";

export type BackendName = "bubblewrap" | "docker" | "podman" | "kubernetes" | "seatbelt";
export type Engine = Extract<BackendName, "docker" | "podman">;

/** Whether a sandbox has direct network access. With `none`, a command's `Egress` is its only way out. */
export type Network = "none" | "all";

/** The proxy's end of a sandbox's network. A back end passes it the command's connections, and makes no decisions itself. */
export interface Egress {
  /** If false, the proxy only records what the command tried to reach, so a back end may run the command without it. */
  hasHosts: boolean;
  /** Whether connections to 127.0.0.1 go to the proxy too. Only for a child that starts no server of its own. */
  takesLoopback: boolean;
  /** The ports to listen on inside the sandbox, for clients that ignore the proxy variables. */
  ports: readonly number[];
  /** A connection to the port that the proxy variables name, and the `Proxy-Authorization` that it must give, if any. */
  acceptProxied(socket: Duplex, authorization?: string): void;
  /** A connection to one of `ports`. `address` is the address that the client dialled inside the sandbox. */
  acceptDirect(socket: Duplex, address: string, port: number): void;
  answerQuery(query: Buffer): Promise<Buffer | undefined>;
}

/** An overlay that is mounted once for several sandboxes, since mounting the same layer twice would corrupt it. */
export interface SharedOverlay {
  /** The command prefix that enters the namespace where it is mounted. */
  enter: readonly string[];
  /** The overlay's path in that namespace. */
  view: string;
}

export interface Mount {
  /** A real path on the machine. */
  source: string;
  target: string;
  /** `hidden` covers the target with something empty. */
  access: "ro" | "rw" | "hidden";
  kind: "folder" | "file";
  /** Makes the mount an overlay: writes go to `upper`, and `source` stays unchanged. */
  overlay?: { upper: string; work: string; shared?: SharedOverlay | undefined };
  /**
   * Absent for the user's own data, where a program on the machine may be listening on a socket. `private` is a folder of
   * skillmoat's own, and `tools` holds programs, skills or settings.
   */
  role?: "private" | "tools";
  /** The target of another mount that shows the same files. */
  aliasOf?: string;
}

/** One folder of a draft. The sandbox sees it at `folder`, and its writes land in `files`. */
export interface DraftLayer {
  /** The real folder. */
  folder: string;
  /** With `overlay`, `files` holds only what differs from the real folder. With `copy` it holds everything. */
  method: "overlay" | "copy";
  files: string;
  /** The overlay's own scratch folder. */
  workDir: string;
  /** Whether it is a git folder, added because a linked worktree commits to it. */
  isGitDir: boolean;
  shared?: SharedOverlay | undefined;
}

/** The draft that a command works on. */
export interface DraftView {
  /** An outer folder comes before any inside it. */
  layers: readonly DraftLayer[];
  /** The real path that commands start in. */
  start: string;
}

/** What a skill's commands need beyond the system's programs: its own Python and Node packages. */
export interface SkillRuntime {
  /** Folders that skillmoat built, shown read-only. */
  folders: readonly { source: string; target: string }[];
  /** Put in front of PATH. */
  programDirs: readonly string[];
  env: Readonly<Record<string, string>>;
}

/** The skill whose private home and layer a command gets. */
export interface StateOwner {
  baseDir: string;
  /** Commands that hold a key have separate state, since what they save may contain the key. */
  holdsKey: boolean;
}

/** Where a skill's private home and layer are stored between commands. */
export interface SkillState {
  agentId: string;
  /** A real path. */
  skillFolder: string;
  holdsKey: boolean;
  store: string;
}

/** What a sandbox sees of the machine's files. */
export interface Layout {
  /** Outer mounts come before those inside them. */
  mounts: Mount[];
  /** Protected folders in a writable mount. A mount needs something to cover, so a missing one is made for the run. */
  placeholders: string[];
  /** Protected paths in a writable mount that are missing and cannot be made. One that appears is renamed after the run. */
  forbidden: string[];
}

export interface Limits {
  memoryBytes: number | undefined;
  processes: number | undefined;
}

export interface ContainerSpec {
  image: string;
  /** Options of `docker run`, apart from mounts, network and limits. */
  options: string[];
  prefix: string;
  setupCommand: string | undefined;
  /** Distinguishes a scope's containers. A granted skill has its own container, where no other command can read its key. */
  variant: string;
  /** Changes when a mount point in a skill's private folders was replaced. */
  mountPoints?: string;
}

export interface ContainerInfo {
  name: string;
  image: string;
  /** The key of its scope. Empty for a container that lives for one run. */
  scope: string;
  variant: string;
  running: boolean;
  /** Whether a command is running in it. */
  busy: boolean;
  createdAt: string;
}

/**
 * A writable path input that does not exist yet. The skill creates it in `standIn`, an empty folder that is mounted at the
 * nearest existing `ancestor`, so it never sees that ancestor's files.
 */
export interface StagedPath {
  path: string;
  ancestor: string;
  standIn: string;
}

/** Everything that confines one command. Plain data without secrets, so it can be digested and logged. */
export interface SandboxProfile extends Layout {
  backend: BackendName;
  /** As seen inside. */
  cwd: string;
  /** The PATH inside. Absent in a container, whose image has its own. */
  searchPath: string | undefined;
  /** Put in front of PATH, the image's included. */
  programDirs: readonly string[];
  /** The sandbox's own variables. A command's variables override them. */
  env: Readonly<Record<string, string>>;
  network: Network;
  limits: Limits;
  staged: StagedPath[];
  /** The scope whose container and scratch folder are used. Absent: nothing outlives the run. */
  scope: Scope | undefined;
  container: ContainerSpec | undefined;
  /** HOME: a private folder, or else a drafted one. Default: /tmp. */
  home?: { path: string; isPrivate: boolean } | undefined;
  /** Absent: what is written to a private home is thrown away. */
  state?: SkillState | undefined;
  /** The real folders that git may commit in, the starting one first. */
  gitFolders?: readonly string[] | undefined;
  /** For the hints after a failed command. */
  outside?: Outside | undefined;
}

/** What a hint needs to know of the machine outside the sandbox. */
export interface Outside {
  homeDir: string;
  workspaceDir: string;
  searchPath: string | undefined;
  rules: readonly PathRule[];
  draftFolders: readonly string[];
  skillFolders: readonly string[];
}

export interface Scope {
  /** `shared`, `agent:main` or `session:<key>`. */
  key: string;
  /** Holds the scope's record. */
  folder: string;
  /** The private, writable folder of a sandbox that cannot write the workspace. */
  scratch: string;
  prune: { idleHours: number; maxAgeDays: number };
}

export interface SandboxedCommand extends ChildControls {
  /** As seen inside: a bare name is looked up on the sandbox's PATH. */
  argv: readonly string[];
  /** Added to PATH, HOME and LANG. Values never appear in an argument list. */
  env: Readonly<Record<string, string>>;
  egress?: Egress | undefined;
}

/** What the back ends need to know about this machine. */
export interface BackendMachine {
  env: Env;
  /** Where scope records and caches live. */
  sandboxesDir: string;
  docker: DockerSettings;
  cluster: ClusterChoice;
  /** Runs `work` while no other caller, in any process, holds the lock of that name. */
  withLock<T>(name: string, work: () => Promise<T>, waitMs: number): Promise<T>;
}

export type DockerSettings = NonNullable<SandboxConfig["docker"]>;
export type KubernetesSettings = NonNullable<SandboxConfig["kubernetes"]>;

/** `sandbox.kubernetes`, with `kubeconfig` resolved to a list of files. */
export interface ClusterChoice extends Omit<KubernetesSettings, "kubeconfig"> {
  kubeconfigFiles: string[];
  /** Whether to use the service account of skillmoat's own pod if none of those files exists. */
  mayUseOwnAccount: boolean;
}

/** A command that was sent to another machine, and whose outcome did not come back whole. */
export interface LostCommand {
  reason: string;
  hint: string;
}

export interface BackendResult extends ChildResult {
  /** What the operator should hear about the run, besides its output. */
  notices?: string[];
  lost?: LostCommand | undefined;
}

export const SANDBOX_UNAVAILABLE = "sandbox_unavailable";
/**
 * The back end works, but has no capacity now. Unlike `SANDBOX_UNAVAILABLE`, this doesn't let a bundled skill run unsandboxed.
 */
export const SANDBOX_FULL = "sandbox_full";

/** For each limit that is not enforced, the reason. */
export type LimitGaps = Partial<Record<keyof Limits, string>>;

/** The back end cannot start, so the command did not run. */
export function unavailable(backend: string, cause: string, fix: string): SkillmoatError {
  return refusal(SANDBOX_UNAVAILABLE, `The ${backend} sandbox is not available: ${cause.trim().replace(/[.?]$/, "")}.`, fix);
}
