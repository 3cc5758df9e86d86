export const AGENT_HOST_NOTES = {
  "A guard checks the agent's own tools. It keeps them from credentials, skills' folders, skillmoat's state and what you deny.":
    "防护会检查智能体自带的工具，不让它们碰凭据、技能文件夹、skillmoat 的状态，以及你拒绝的命令。",
  "The guard applies your whole exec policy to its own shell. Answer requests with `skillmoat approvals resolve`.":
    "防护会对它自带的 shell 应用完整的命令策略。用 `skillmoat approvals resolve` 答复请求。",
  "There is no guard: its own shell and file tools can do anything that you can, such as approving its requests.":
    "没有防护：它自带的 shell 和文件工具能做你能做的一切，包括批准自己的请求。",
  "It shows no forms, so answer skillmoat's requests in a terminal, with `skillmoat review`.":
    "它不显示表单，请在终端里用 `skillmoat review` 答复 skillmoat 的请求。",
  "It will still ask whether you trust a new folder, and before its own commands and edits.":
    "它仍会询问你是否信任新文件夹，运行自带的命令和编辑之前也会询问。",
  "This holds for this project. `--scope user` connects all of them.": "这只对当前项目有效。加上 `--scope user` 可接入所有项目。",
  "Start `codex` once, and trust skillmoat's hooks when it asks. Until then it has no guard and no list of skills.":
    "请启动一次 `codex`，在它询问时信任 skillmoat 的钩子。在那之前，它没有防护，也没有技能列表。",
  "It will still ask whether you trust a new folder, and before leaving its own sandbox.":
    "它仍会询问你是否信任新文件夹，离开它自己的沙箱之前也会询问。",
  "It will still ask before it uses the server and its tools.": "它在使用该服务器及其工具之前仍会询问。",
  "It will still ask before its own commands and edits, and whether you trust a folder: elsewhere it has no server and no guard.":
    "它在运行自带的命令和编辑之前仍会询问，也会问你是否信任文件夹：在不受信任的文件夹里，既没有服务器也没有防护。",
  "Your own security.installPolicy stays, so skillmoat does not scan what OpenClaw installs.":
    "你自己的 security.installPolicy 保持不变，因此 skillmoat 不会扫描 OpenClaw 安装的内容。",
  "With no `timeout` program, a guard that hangs lets the call run. Install coreutils, then connect again.":
    "没有 `timeout` 程序时，防护一旦卡住，调用就会照常运行。请安装 coreutils 后重新接入。",
  "{0} is still connected for all projects. To remove that, run `{1}`.":
    "{0} 在所有项目中仍处于接入状态。如需撤除，请运行 `{1}`。",
  "{0} is still connected in {1}. To remove that, run `{2}` there.":
    "{0} 在 {1} 中仍处于接入状态。如需撤除，请在那里运行 `{2}`。",
  "{0} was left as it is: {1}.": "{0} 未被改动：{1}。",
  "it is not UTF-8 or UTF-16 with LF or CRLF line endings": "它不是以 LF 或 CRLF 换行的 UTF-8 或 UTF-16 文本",
  "it can't be read ({0})": "无法解析（{0}）",
  "it is not a map of keys": "它不是键值映射",
  "{0} is not a map of keys": "{0} 不是键值映射",
  "{0} is not a list": "{0} 不是列表",
  "{0} is laid out in a way that can't be edited safely, so it was left as it is.":
    "{0} 的写法无法安全地自动修改，因此未被改动。",
  "Make this change yourself:\n{0}": "请手动做如下修改：\n{0}",
  "{0} has a server named skillmoat that does not run `skillmoat mcp`.":
    "{0} 中已有名为 skillmoat 的服务器，但它运行的不是 `skillmoat mcp`。",
  "{0} can't be connected at {1} scope.": "{0} 不支持在 {1} 范围接入。",
  "Give the host the gateway's /mcp address and an agent token.": "请把网关的 /mcp 地址和智能体令牌提供给宿主。",
  "A connected host may still offer skills that are off.": "已接入的宿主可能仍会提供已停用的技能。",
  'There is no hook for "{0}".': "没有适用于“{0}”的钩子。",
  "Waiting for an MCP client on standard input. `skillmoat connect HOST` registers this server with one.":
    "正在标准输入上等待 MCP 客户端。用 `skillmoat connect HOST` 可把此服务器注册到客户端。",
  "MCP never serves the main session, so this one is {0}.": "MCP 不使用主会话，因此本次会话是 {0}。",
  "A request was longer than {0} MiB, so the server stopped.": "某个请求超过 {0} MiB，服务器已停止。",
  "Start it again, and pass large data as a file.": "请重新启动它，较大的数据请用文件传递。",
};
