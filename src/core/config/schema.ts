// The keys that skillmoat reads. Defaults live with the code that uses each key, so "not set" stays visible here.
import * as v from "valibot";
import {
  Amount,
  Count,
  Flag,
  Hosts,
  Names,
  PathSetting,
  PositiveCount,
  SecretSetting,
  section,
  Variables,
} from "./value-types.js";

const Size = v.union([v.string(), v.number()]);

const Port = v.pipe(Count, v.maxValue(65_535, "must be at most 65535"));
const RateLimit = section({ ip: PositiveCount, token: PositiveCount });

const Sandbox = section({
  mode: v.picklist(["off", "non-main", "all"]),
  scope: v.picklist(["agent", "session", "shared"]),
  backend: v.string(),
  workspaceAccess: v.picklist(["none", "ro", "rw"]),
  workspaceRoot: PathSetting,
  docker: section({
    image: v.string(),
    containerPrefix: v.string(),
    workdir: v.string(),
    readOnlyRoot: Flag,
    tmpfs: Names,
    network: v.string(),
    capDrop: Names,
    user: v.string(),
    pidsLimit: v.number(),
    memory: Size,
    memorySwap: Size,
    cpus: Amount,
    gpus: v.string(),
    ulimits: v.record(v.string(), v.union([v.string(), v.number(), section({ soft: v.number(), hard: v.number() })])),
    seccompProfile: v.string(),
    apparmorProfile: v.string(),
    dns: Names,
    extraHosts: Names,
    binds: Names,
    setupCommand: v.union([v.string(), Names]),
    env: Variables,
    dangerouslyAllowReservedContainerTargets: Flag,
    dangerouslyAllowExternalBindSources: Flag,
    dangerouslyAllowContainerNamespaceJoin: Flag,
  }),
  kubernetes: section({
    kubeconfig: PathSetting,
    context: v.string(),
    namespace: v.string(),
    runtimeClassName: v.string(),
    nodeSelector: v.record(v.string(), v.string()),
  }),
  prune: section({ idleHours: Amount, maxAgeDays: Amount }),
});

const Tools = section({
  exec: section({
    mode: v.picklist(["deny", "allowlist", "ask", "auto", "full"]),
    security: v.picklist(["deny", "allowlist", "full"]),
    ask: v.picklist(["off", "on-miss", "always"]),
    askFallback: v.picklist(["deny", "allowlist", "full"]),
    autoAllowSkills: Flag,
    host: v.picklist(["auto", "sandbox", "gateway", "hub", "node"]),
    node: v.string(),
    timeoutSeconds: Amount,
    strictInlineEval: Flag,
    pathPrepend: v.array(PathSetting),
    safeBins: Names,
    safeBinTrustedDirs: v.array(PathSetting),
    safeBinProfiles: v.record(
      v.string(),
      section({ minPositional: Count, maxPositional: Count, allowedValueFlags: Names, deniedFlags: Names }),
    ),
  }),
});

const agentSettings = {
  default: Flag,
  workspace: PathSetting,
  skills: Names,
  skillsLimits: section({ maxSkillsPromptChars: Count }),
  sandbox: Sandbox,
  tools: Tools,
};

const Agent = section({ id: v.string(), ...agentSettings });

const SkillKey = v.object({
  secret: SecretSetting,
  hosts: v.optional(Hosts),
  reveal: v.optional(Flag),
  header: v.optional(v.string()),
  parameter: v.optional(v.string()),
});

const SkillEntry = section({
  enabled: Flag,
  apiKey: SecretSetting,
  keys: v.record(v.string(), SkillKey),
  env: Variables,
  config: v.record(v.string(), v.unknown()),
  paths: v.array(PathSetting),
  autoApply: Flag,
});

const Skills = section({
  allowBundled: Names,
  load: section({
    extraDirs: v.array(PathSetting),
    allowSymlinkTargets: v.array(PathSetting),
    watch: Flag,
    watchDebounceMs: Count,
    watchPolling: Flag,
  }),
  limits: section({
    maxCandidatesPerRoot: PositiveCount,
    maxSkillsLoadedPerSource: PositiveCount,
    maxSkillFileBytes: Count,
    maxSkillsInPrompt: Count,
    maxSkillsPromptChars: Count,
  }),
  install: section({ preferBrew: Flag, nodeManager: v.picklist(["npm", "pnpm", "yarn", "bun"]), allowUploadedArchives: Flag }),
  entries: v.record(v.string(), SkillEntry),
  search: section({
    embeddings: section({ baseUrl: v.string(), model: v.string(), apiKey: SecretSetting, timeoutMs: PositiveCount }),
  }),
  typed: section({ sandbox: Flag }),
  workshop: section({
    maxPending: PositiveCount,
    maxSkillBytes: PositiveCount,
    approvalPolicy: v.string(),
    autonomous: section({ mode: v.string() }),
  }),
  registry: v.string(),
});

const programSettings = {
  command: v.string(),
  args: Names,
  env: Variables,
  passEnv: Names,
  trustedDirs: v.array(PathSetting),
  timeoutMs: PositiveCount,
  noOutputTimeoutMs: PositiveCount,
  maxOutputBytes: PositiveCount,
};

const SecretProvider = section({
  source: v.string(),
  allowlist: Names,
  path: PathSetting,
  mode: v.string(),
  maxBytes: PositiveCount,
  jsonOnly: Flag,
  ...programSettings,
});

export const ConfigSchema = section({
  $schema: v.string(),
  skills: Skills,
  agents: section({
    defaults: section({ workspace: PathSetting, skills: Names, sandbox: Sandbox }),
    entries: v.record(v.string(), Agent),
    list: v.array(v.object({ ...v.partial(v.object(agentSettings)).entries, id: v.string() })),
  }),
  tools: Tools,
  env: section({ vars: Variables }),
  session: section({ scope: v.string() }),
  secrets: section({ providers: v.record(v.string(), SecretProvider), defaults: v.record(v.string(), v.string()) }),
  security: section({
    installPolicy: section({ enabled: Flag, targets: Names, exec: section({ source: v.string(), ...programSettings }) }),
  }),
  scan: section({
    review: Flag,
    virusTotal: section({ enabled: Flag, url: v.string(), requestsPerMinute: PositiveCount, requestsPerDay: PositiveCount }),
  }),
  gateway: section({
    port: Port,
    bind: v.string(),
    allowedHosts: Names,
    tls: section({ cert: PathSetting, key: PathSetting }),
    requestsPerMinute: PositiveCount,
    maxBodyBytes: PositiveCount,
  }),
  hub: section({
    port: Port,
    bind: v.string(),
    private: Flag,
    publicUrl: v.string(),
    trustProxy: Flag,
    database: v.string(),
    keyFile: PathSetting,
    rateLimits: section({ read: RateLimit, write: RateLimit, download: RateLimit }),
  }),
  model: section({
    provider: v.picklist(["openai", "anthropic"]),
    baseUrl: v.string(),
    name: v.string(),
    apiKey: SecretSetting,
    maxSteps: PositiveCount,
    maxOutputTokens: PositiveCount,
  }),
  network: section({ addresses: v.record(v.string(), v.string()), indexHosts: Hosts, askForHosts: Flag }),
  runs: section({ keepCount: PositiveCount, keepDays: Amount }),
  drafts: section({
    method: v.picklist(["auto", "overlay", "copy"]),
    maxCopyBytes: PositiveCount,
    maxCopyFiles: PositiveCount,
    maxBytes: PositiveCount,
    keepDays: Amount,
    folders: v.record(v.string(), v.array(PathSetting)),
  }),
});

/** Keys that OpenClaw's file can't set for us: they would weaken a default, or mean something else there. */
export const OWN_FILE_ONLY: readonly string[] = ["model", "skills.typed", "gateway", "skills.search", "drafts", "network"];

export type Config = v.InferOutput<typeof ConfigSchema>;
export type AgentConfig = v.InferOutput<typeof Agent>;
export type SandboxConfig = v.InferOutput<typeof Sandbox>;
export type SkillEntry = v.InferOutput<typeof SkillEntry>;
export type SkillKey = v.InferOutput<typeof SkillKey>;
