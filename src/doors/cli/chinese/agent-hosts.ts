export const AGENT_HOST_NOTES = {
  "The guard keeps its own tools to your denylist, and off credentials, skills' folders and skillmoat's state.":
    "防护会让它自带的工具遵守你的拒绝列表，并且碰不到凭据、技能文件夹和 skillmoat 的状态。",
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
};
