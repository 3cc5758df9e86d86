import type { ChildControls } from "../../core/base/child-process.js";
import type { Skill } from "../../skills/format/skill.js";
import type { CommandNetwork } from "../network/command-network.js";
import type { NetworkPolicy } from "../network/policy.js";
import type { BlockedHost } from "../network/report.js";
import type { BackendName, DraftLayer, DraftView, Mount } from "../sandbox/profile/profile.js";
import type { Redactor } from "../secrets/redactor.js";

/** What `skillmoat exec` and an agent's exec tool run. Give either `argv` or `command`. */
export interface CommandRequest {
  kind: "command";
  argv?: readonly string[] | undefined;
  /** Shell text. */
  command?: string | undefined;
  /** Defaults to the workspace, and is relative to it. */
  cwd?: string | undefined;
  /** The skill whose variables and key the command gets. */
  skill?: string | undefined;
  /** `exec --host`: asks to leave the sandbox for this command. */
  host?: boolean | undefined;
  /** How long to wait for an approval before `askFallback` decides. Unset: return at once as pending. */
  waitSeconds?: number | undefined;
  /** Default: `tools.exec.timeoutSeconds`, which an agent can only shorten. 0 is no limit. */
  timeoutSeconds?: number | undefined;
  /** A command with a draft runs in the sandbox, even in an unsandboxed session. */
  draft?: DraftView | undefined;
  /** Hosts that the operator typed for this command alone, from `readTypedHosts`. */
  allowHosts?: readonly string[] | undefined;
  wrapping?: Wrapping | undefined;
}

/** What a wrapped agent gets in its sandbox, in addition to what a command gets. */
export interface Wrapping extends Pick<CommandNetwork, "configuredHosts" | "keys" | "service"> {
  /** The command line that actually runs. The audit log still records the request's own `argv`. */
  argv: readonly string[];
  env: Readonly<Record<string, string>>;
  /** The agent's programs, and the copy of its state. */
  mounts: readonly Mount[];
  programDirs: readonly string[];
  /** Set if the agent has a terminal. */
  streams: Pick<ChildControls, "stdin" | "onOutput"> | undefined;
}

/** One run of a typed skill, started in the skill's folder. The caller is responsible for getting its plan approved. */
export interface TypedSkillRequest {
  kind: "typed-skill";
  skill: Skill;
  argv: readonly string[];
  stdin: string;
  /** The absolute path inputs. A sandboxed skill sees no other files of the user's. */
  readOnly: readonly string[];
  writable: readonly string[];
  /** Drafts that stand in for the writable inputs. */
  layers?: readonly DraftLayer[] | undefined;
  /** A test: nothing that the skill writes in its home or beside itself is kept. */
  isTest?: boolean | undefined;
  timeoutMs: number;
  /** The skill is stopped if it prints more. */
  maxOutputBytes: number;
  /** The values of inputs that are to be redacted. */
  secretInputs?: readonly string[] | undefined;
  /**
   * Receives stdout unredacted, because redaction could corrupt a file name. Use `redactor` on whatever is then shown or stored.
   */
  onAnswer?: ((stdout: string, redactor: Redactor) => void) | undefined;
  /** Refused to anyone but the operator. */
  noSandbox?: boolean | undefined;
}

/** A skill's dependency installer. It runs unsandboxed, and always needs an approval. */
export interface InstallerRequest {
  kind: "installer";
  argv: readonly string[];
  /** The name of the skill that asked for it. */
  skill: string;
  cwd?: string | undefined;
  waitSeconds?: number | undefined;
}

/** A program on the machine that skillmoat or the operator's config chose. Its output is neither redacted nor logged. */
export interface HelperRequest {
  kind: "helper";
  /** For the audit log, such as "git" or "secret provider". */
  purpose: string;
  argv: readonly string[];
  /** The whole environment. */
  env: Readonly<Record<string, string>>;
  /** Default: the state folder. */
  cwd?: string | undefined;
  stdin?: string | undefined;
  timeoutMs: number;
  /** The program is stopped if it prints more. */
  maxOutputBytes: number;
}

/** One step of building a skill's environment. It runs in the sandbox, and sees only the folders named here. */
export interface BuildStepRequest {
  kind: "build-step";
  /** The name of the skill whose environment is being built. */
  skill: string;
  /** For the audit log, such as "resolve Python packages". */
  purpose: string;
  argv: readonly string[];
  env: Readonly<Record<string, string>>;
  /** Hidden in the output and the log. */
  secrets: readonly string[];
  /** The package indexes, the only hosts that the step can reach. A step with network access must not run any package's code. */
  indexes: Pick<NetworkPolicy, "hosts" | "findMoreHosts" | "outboundProxy"> | undefined;
  /** Real paths. `cwd` is a real path too, inside one of these folders. */
  readOnly: readonly string[];
  writable: readonly string[];
  cwd: string;
}

export type ExecRequest = CommandRequest | TypedSkillRequest | InstallerRequest | HelperRequest | BuildStepRequest;

export interface ExecResult {
  /** `unknown`: the command was sent to another machine, and no outcome came back. */
  status: "ran" | "denied" | "needs_approval" | "unknown";
  where: "host" | "sandbox";
  /** The back end that actually confined it. */
  backend: BackendName | "none";
  /** Null unless it ran. As in a shell: 124 after a time-out, 127 for a missing program, 128 plus a fatal signal's number. */
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** Whether `stdout` or `stderr` was cut to fit the limit. */
  truncated: boolean;
  /** Why it was allowed, refused or stopped. */
  reason: string;
  /** What to do next. */
  hint: string | null;
  approvalId: string | null;
  /** The hosts that the proxy blocked. Present if the command ran behind the proxy. */
  blocked?: BlockedHost[];
}
