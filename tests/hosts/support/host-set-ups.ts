// How to point each real host at the scripted model, with updates and telemetry off.
import { randomUUID } from "node:crypto";

export const DUMMY_KEY = "dummy-key-for-the-scripted-model";
/** Each run has a network namespace of its own, so the port is always free. */
export const MODEL_PORT = 18080;
export const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;

/** `ours` gives the step that calls one of skillmoat's tools. `shell`, `write` and `loadSkill` use the host's own. */
export const HOSTS = {
  "claude-code": {
    command: "claude",
    ours: (name, args) => ({ tool: `mcp__skillmoat__${name}`, args }),
    skills: ".claude/skills",
    shell: (command) => ({ tool: "Bash", args: { command } }),
    write: (file_path) => ({ tool: "Write", args: { file_path, content: "x" } }),
    loadSkill: (skill) => ({ tool: "Skill", args: { skill } }),
    headless: (prompt) => ["-p", prompt],
    resuming: (prompt) => ["--continue", "-p", prompt],
    allowAll: ["--dangerously-skip-permissions"],
    setUp(box) {
      Object.assign(box.env, {
        ANTHROPIC_BASE_URL: MODEL_URL,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_TELEMETRY: "1",
      });
      box.mergeJson(".claude.json", {
        hasCompletedOnboarding: true,
        theme: "dark",
        customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
      });
    },
  },
  codex: {
    command: "codex",
    ours: (name, args) => ({ tool: `skillmoat_${name}`, args }),
    skills: ".codex/skills",
    shell: (cmd) => ({ tool: "exec_command", args: { cmd } }),
    write: (file) => ({
      tool: "exec_command",
      args: { cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${file}\n+x\n*** End Patch\nEND` },
    }),
    loadSkill: (_name, file) => ({ tool: "exec_command", args: { cmd: `cat ${file}` } }),
    headless: (prompt) => ["exec", "--skip-git-repo-check", prompt],
    resuming: (prompt) => ["exec", "resume", "--skip-git-repo-check", "--last", prompt],
    allowAll: ["--dangerously-bypass-approvals-and-sandbox"],
    // Stands for the yes that a person gives to new hooks when Codex starts.
    whenConnected: ["--dangerously-bypass-hook-trust"],
    setUp(box, { model = "scripted" }) {
      box.env.SCRIPTED_KEY = DUMMY_KEY;
      box.writeHome(
        ".codex/config.toml",
        `${model ? `model = "${model}"\n` : ""}model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.daemon_auto_start = false

[model_providers.scripted]
name = "scripted"
base_url = "${MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`,
      );
    },
  },
  gemini: {
    command: "gemini",
    ours: (name, args) => ({ tool: `skillmoat_${name}`, args }),
    skills: ".gemini/skills",
    shell: (command) => ({ tool: "run_shell_command", args: { command } }),
    write: (file_path) => ({ tool: "write_file", args: { file_path, content: "x" } }),
    loadSkill: (name) => ({ tool: "activate_skill", args: { name } }),
    headless: (prompt) => ["-p", prompt],
    resuming: (prompt) => ["--resume", "latest", "-p", prompt],
    allowAll: ["--yolo"],
    setUp(box) {
      Object.assign(box.env, {
        GOOGLE_GEMINI_BASE_URL: MODEL_URL,
        GEMINI_API_KEY: DUMMY_KEY,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      });
      box.mergeJson(".gemini/settings.json", {
        security: { auth: { selectedType: "gemini-api-key" } },
        model: { name: "gemini-2.5-pro" },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      });
    },
  },
  openclaw: {
    command: "openclaw",
    ours: (name, args) => ({ tool: "tool_call", args: { id: `skillmoat__${name}`, args } }),
    skills: ".openclaw/skills",
    shell: (command) => ({ tool: "exec", args: { command } }),
    write: (path) => ({ tool: "write", args: { path, content: "x" } }),
    loadSkill: (_name, path) => ({ tool: "read", args: { path } }),
    headless: (prompt) => ["agent", "--local", "--session-id", randomUUID(), "--message", prompt],
    allowAll: [],
    setUp(box) {
      Object.assign(box.env, { OPENCLAW_NO_AUTO_UPDATE: "1", OPENCLAW_DISABLE_BONJOUR: "1" });
      const models = [{ id: "scripted", name: "scripted", contextWindow: 200000, maxTokens: 4096 }];
      box.mergeJson(".openclaw/openclaw.json", {
        update: { checkOnStart: false },
        models: { providers: { scripted: { baseUrl: MODEL_URL, apiKey: DUMMY_KEY, api: "anthropic-messages", models } } },
        agents: { defaults: { model: { primary: "scripted/scripted" }, skipBootstrap: true } },
      });
    },
  },
  opencode: {
    command: "opencode",
    ours: (name, args) => ({ tool: `skillmoat_${name}`, args }),
    skills: ".config/opencode/skills",
    shell: (command) => ({ tool: "bash", args: { command, description: "test" } }),
    write: (filePath) => ({ tool: "write", args: { filePath, content: "x" } }),
    loadSkill: (name) => ({ tool: "skill", args: { name } }),
    headless: (prompt) => ["run", prompt],
    allowAll: [],
    setUp(box) {
      Object.assign(box.env, {
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        // With any plugin, it first tries for over a minute to fetch its own plugin package.
        npm_config_offline: "true",
      });
      box.mergeJson(".config/opencode/opencode.json", {
        model: "anthropic/claude-sonnet-4-5",
        share: "disabled",
        provider: { anthropic: { options: { baseURL: `${MODEL_URL}/v1`, apiKey: DUMMY_KEY } } },
      });
    },
  },
};

/** OpenClaw and OpenCode are large and slow to start, so only `.ci/more-hosts` runs them. */
export const HOSTS_UNDER_TEST = process.env.SKILLMOAT_TEST_HOSTS?.split(",") ?? ["claude-code", "codex", "gemini"];
