export const INBOX = {
  "Also reaches": "同时还会访问",
  "Your terminal or console": "你的终端或控制台",
  "Allow once": "允许一次",
  "Allowed from now on. You can take that back under {link}.": "今后都允许。你可以在{link}页撤回。",
  "Allowed once. It goes ahead when the call is repeated, within 30 minutes.": "已允许一次。30 分钟内再次发起同一调用即可执行。",
  "Always allow": "始终允许",
  "Always: any agent may show this to {skill} without asking.": "始终允许：任何智能体都可以让 {skill} 读取它，不再询问。",
  "Always: commands of agent {agent} that name no skill may reach {host}.":
    "始终允许：智能体 {agent} 未指定技能的命令都可以访问 {host}。",
  "Always: {rules}.": "始终允许：{rules}。",
  "Always: {skill} may reach {host}.": "始终允许：{skill} 可以访问 {host}。",
  "Answered elsewhere.": "已在别处答复。",
  "Applied. You can roll it back on the page of {link}.": "已应用。你可以在 {link} 的页面回滚。",
  "Approve and apply": "批准并应用",
  Code: "代码",
  Command: "命令",
  "Denied. Nothing was done.": "已拒绝，没有执行任何操作。",
  Deny: "拒绝",
  "Everything in it can then be read, and so reach the agent's model.": "其中的所有内容都将可被读取，并可能发送给智能体的模型。",
  "expires in {n} min": "{n} 分钟后过期",
  "In place of claude-code: codex, cursor, gemini, opencode or openclaw.":
    "也可以把 claude-code 换成 codex、cursor、gemini、opencode 或 openclaw。",
  "It asks to leave its sandbox, and would reach all your files.": "它请求离开沙箱，届时可以访问你的所有文件。",
  "It expired without an answer, and nothing was done. The agent can ask again.":
    "请求未获答复，已过期，没有执行任何操作。智能体可以重新请求。",
  "It is a git worktree, so its repository can be read too.": "这是一个 git 工作树，因此它所属的仓库也将可被读取。",
  "It no longer waits.": "它已不再等待答复。",
  "It was approved, but this run has not been applied.": "已获批准，但这次运行尚未应用。",
  "It was revised since you opened it. Review it again.": "提案在你打开之后又有修改，请重新审阅。",
  "It was withdrawn: what it was about has changed, or was dealt with elsewhere.": "请求已撤回：相关内容已改变，或已在别处处理。",
  "It would be given: {names}.": "它将获得：{names}。",
  "Not applied: it was set aside as dangerous.": "未应用：它因存在危险而被隔离。",
  "Not applied: the skill has changed since this was proposed, or its name was taken.":
    "未应用：提案之后该技能已改变，或名称已被占用。",
  "Nothing else waits for you.": "没有其他待办事项了。",
  "Nothing waits for you": "没有待办事项",
  "Notify me": "开启通知",
  "Once holds for this session. Always: agent {agent} may use it in every session.":
    "允许一次：本次会话内有效。始终允许：智能体 {agent} 在每个会话中都可以使用它。",
  "Only while these are unchanged": "仅当这些文件未改变时有效",
  "Or try it without an agent: {link}.": "也可以不用智能体先试一试：{link}。",
  "preview tidying a folder": "预览整理一个文件夹",
  Review: "审阅",
  "Something waits for your answer": "有请求等待你的答复",
  "Stop notifying me": "关闭通知",
  "The browser blocks notifications from this page.": "浏览器已禁止本页发送通知。",
  "The command could send that host any file that it can read. So far the connection was blocked.":
    "该命令可以把它能读取的任何文件发送给这个主机。目前连接已被拦截。",
  "When an agent wants to change files, run a command or reach a host, it asks here. To start, connect your agent:":
    "智能体想修改文件、运行命令或访问网络主机时，会在这里询问你。第一步，先连接你的智能体：",
  "Why it asks": "询问原因",
  "{program} with any arguments": "{program}（任意参数）",
  "{program} with these arguments": "{program}（仅限这些参数）",
  "{who} asks for an approval.": "{who} 请求批准。",
  "{who} wants to add the skill {skill}. You can roll it back.": "{who} 想添加技能 {skill}。可以回滚。",
  "{who} wants to change the skill {skill}. You can roll it back.": "{who} 想修改技能 {skill}。可以回滚。",
  "{who} wants to change {folder}: {changes}. You can undo it.": "{who} 想修改 {folder}：{changes}。可以撤销。",
  "{who} wants to connect to {host}. What is sent can't be taken back.": "{who} 想连接 {host}。发出的数据无法收回。",
  "{who} wants to download a program for a skill.": "{who} 想为一个技能下载程序。",
  "{who} wants to install {n|package|packages} for {skill}. They stay in that skill's own environment.":
    "{who} 想为 {skill} 安装 {n} 个软件包。它们只会装进该技能自己的环境。",
  "{who} wants to read {folder} and work on a draft of it. Nothing there changes without another yes.":
    "{who} 想读取 {folder} 并在它的草稿上工作。未经你再次同意，其中的文件不会改变。",
  "{who} wants to run a command in the sandbox, in {folder}. What it changes outside a draft can't be undone.":
    "{who} 想在沙箱内的 {folder} 中运行一条命令。草稿之外的改动无法撤销。",
  "{who} wants to run a command on this machine, in {folder}. It can't be undone.":
    "{who} 想在本机的 {folder} 中运行一条命令。无法撤销。",
  "{who} wants {skill} to make its own changes in {folder}. Undo may be incomplete.":
    "{who} 想让 {skill} 自行修改 {folder} 中的文件。撤销可能不完整。",
  "{who} wants {skill} to make its own changes. What it does may not be undoable.":
    "{who} 想让 {skill} 自行执行改动。它做的事可能无法撤销。",
  "{who} wants {skill} to connect to {host}. What is sent can't be taken back.":
    "{who} 想让 {skill} 连接 {host}。发出的数据无法收回。",
  "{who} wants {skill} to read {folder}. Nothing there changes without another yes.":
    "{who} 想让 {skill} 读取 {folder}。未经你再次同意，其中的文件不会改变。",
  "{who} wants {skill} to rearrange {n|file|files} in {folder}. You can undo it.":
    "{who} 想让 {skill} 整理 {folder} 中的 {n} 个文件。可以撤销。",
  "{folder} can only be moved whole, so all of it is left out.": "{folder} 只能整体移动，因此全部不会应用。",
};
