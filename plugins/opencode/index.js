import { objectionTo } from "./call-hook.js";

export async function Skillmoat({ directory }) {
  return {
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const objection = await objectionTo({ cwd: directory, session_id: sessionID, tool_name: tool, tool_input: args });
      if (objection !== undefined) throw new Error(objection);
    },
  };
}
