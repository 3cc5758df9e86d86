export const WRAP = {
  "What should become of these changes?": "这些改动要怎么处理？",
  apply: "应用",
  diff: "查看差异",
  discard: "丢弃",
  later: "稍后再说",
  "The agent's version of the conversation {0} does not continue yours, so it was not kept.":
    "智能体的对话记录 {0} 不是你原有记录的延续，因此没有保留。",
  "warning: {0} logs in with {1}, which can't be kept out of the sandbox: the agent can read it. If it is renewed inside, you may have to log in again. An API key stays outside.":
    "警告：{0} 用 {1} 登录，这份登录信息无法留在沙箱之外，智能体可以读到它。如果它在沙箱里被续期，你可能需要重新登录。API 密钥则可以留在沙箱之外。",
  "{0} is called without TLS, so it will get a placeholder and not your key.":
    "访问 {0} 时没有使用 TLS，所以它只会收到占位符，而不是你的密钥。",
  "--key takes a variable that is set, and the host that it is for.": "--key 需要一个已设置的变量，以及它对应的主机。",
  "Write --key GH_TOKEN=api.github.com.": "请写成 --key GH_TOKEN=api.github.com。",
  "Remove the plugins, skills or conversations that you no longer need.": "请删除不再需要的插件、技能或对话记录。",
  "A wrapped agent gets a throw-away home, so it can't work on your real one.":
    "沙箱里的智能体使用的是一次性的主目录，不能处理你真正的主目录。",
  "Start it in a project, or name one with --folder.": "请在某个项目里启动它，或用 --folder 指定一个项目。",
  "Set HOME to a folder of your own.": "请把 HOME 设为你自己的文件夹。",
  "To resume this conversation in the sandbox, put `skillmoat wrap --` before the agent's command.":
    "要在沙箱里继续这段对话，请在智能体的命令前加上 `skillmoat wrap --`。",
  "It was stopped. To review its draft: skillmoat runs diff {0}": "它已被终止。查看它的草稿：skillmoat runs diff {0}",
  "The conversation could not be kept: {0}": "对话记录未能保留：{0}",
  "Blocked its connections to {0}. --allow-host HOST admits a host.":
    "它对 {0} 的访问已被拦截。用 --allow-host HOST 可以放行某个主机。",
  "The agent's state has more than {0} files or {1}, at {2}.": "复制到 {2} 时，智能体的状态已超过 {0} 个文件或 {1}。",
  "The sandbox can't show a home at {0}.": "沙箱无法把主目录放在 {0}。",
};
