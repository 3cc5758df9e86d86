import { callHook, objectionTo, TIMEOUT_MS } from "./call-hook.js";

const PATIENCE = { timeoutMs: TIMEOUT_MS + 5000 };

export default {
  id: "skillmoat",
  register(api) {
    /** Relative paths start in the agent's workspace. */
    function callerOf({ agentId = "main", sessionId, workspaceDir }) {
      const cwd = workspaceDir ?? api.runtime.agent.resolveAgentWorkspaceDir(api.config, agentId);
      return { agent_id: agentId, session_id: sessionId, cwd };
    }

    async function guard({ toolName, params }, context) {
      const blockReason = await objectionTo({ ...callerOf(context), tool_name: toolName, tool_input: params });
      return blockReason === undefined ? undefined : { block: true, blockReason };
    }

    async function listSkills(_event, context) {
      const { additionalContext } = await callHook({ ...callerOf(context), hook_event_name: "SessionStart" });
      return { appendSystemContext: additionalContext };
    }

    api.on("before_tool_call", guard, PATIENCE);
    api.on("before_prompt_build", listSkills, PATIENCE);
  },
};
