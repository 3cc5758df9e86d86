/** What `doctor` and `connect --check` find. */
export const DOCTOR = {
  "The server's entry": "服务器条目",
  "The permission for skillmoat's tools": "skillmoat 工具的权限",
  "The guard": "守卫",
  "The hook that lists skills": "列出技能的钩子",
  "The install policy": "安装策略",
  "The list of skills that are switched off": "已停用技能的列表",
  "{0} is {1} in {2}, so {3} skips skillmoat. Remove that setting.":
    "{2} 中的 {0} 是 {1}，因此 {3} 会跳过 skillmoat。请删除该设置。",
  "Codex skips skillmoat's hooks until you trust them. Start `codex`, and trust them when it asks or under /hooks.":
    "在你信任 skillmoat 的钩子之前，Codex 会跳过它们。请启动 `codex`，在它询问时或在 /hooks 中信任它们。",
  "Gemini has no server and no guard in {0}, which you told it not to trust. Change that under /permissions.":
    "你让 Gemini 不信任 {0}，因此那里既没有服务器也没有守卫。可在 /permissions 中更改。",
  "{0} can reach the whole network, this machine included.": "{0} 可以访问整个网络，包括本机。",
  "Review the rules with: skillmoat approvals allowlist list": "请检查规则：skillmoat approvals allowlist list",
  'Exec security is "full": any command runs on the host.': 'security 是 "full"：任何命令都会在本机上运行。',
  'askFallback is "full": a request that nobody answers runs.': 'askFallback 是 "full"：无人答复的请求也会运行。',
  "autoAllowSkills is on: a skill admits a program just by declaring it.":
    "autoAllowSkills 已开启：技能只要声明某个程序，它就会被放行。",
  'Sandbox mode is "off": every session runs commands on the host.': '沙箱模式是 "off"：所有会话都在本机上运行命令。',
  "Every sandboxed command has the network, with or without a grant.": "无论是否授权，沙箱内的所有命令都能访问网络。",
  "Every sandboxed command can read {0}.": "沙箱内的所有命令都能读取 {0}。",
  "Move the key from sandbox.docker.env to its skill, and use: skillmoat skills grant NAME":
    "请把密钥从 sandbox.docker.env 移到它所属的技能，并运行：skillmoat skills grant NAME",
  "sandbox.docker.{0} is on.": "sandbox.docker.{0} 已开启。",
  "The {0} back end ignores these of sandbox.docker: {1}.": "{0} 后端会忽略 sandbox.docker 中的这些设置：{1}。",
  "The sandbox's workspace holds your whole home folder.": "沙箱的工作区包含你的整个主目录。",
  "Typed skills run on the host, where nothing keeps a preview read-only.": "代码技能在本机上运行，预览无法保证只读。",
  "Other users can open {0}.": "其他用户可以打开 {0}。",
  "The optional package Koffi does not load: a move takes two steps, and commands can't open /dev/stderr.":
    "可选软件包 Koffi 无法加载：移动文件需要分两步，命令也无法打开 /dev/stderr。",
  "Install skillmoat again, with its optional dependencies.": "请重新安装 skillmoat，并带上它的可选依赖。",
  "skillmoat runs as root: allowed commands do too, and a sandbox writes root's files.":
    "skillmoat 正以 root 身份运行：被允许的命令也是，沙箱写出的文件也属于 root。",
  "Run it as an ordinary user.": "请以普通用户身份运行。",
  "{0}.apiKey is written out in a config file.": "{0}.apiKey 以明文写在配置文件中。",
  "{0}.env sets {1}, which would change how programs load and is withheld.":
    "{0}.env 设置了 {1}，它会改变程序的加载方式，因此不予提供。",
  "Remove it.": "请删除它。",
  "{0} does not get {1}, which belongs to {2}.": "{0} 得不到 {1}，它属于 {2}。",
  "If you trust this copy, run {0}.": "如果你信任这份副本，请运行 {0}。",
  "The grant of {0} does not hold: {1}.": "{0} 的授权已失效：{1}。",
  "If you trust it, run {0}.": "如果你信任它，请运行 {0}。",
  "The connection to {0} in {1} is stale ({2}).": "{1} 中与 {0} 的连接已失效（{2}）。",
  "{0} allow, {1} deny, autoAllowSkills {2}": "允许 {0} 条，拒绝 {1} 条，autoAllowSkills {2}",
  "{0}, mode {1}, scope {2}, workspace access {3}": "{0}，模式 {1}，范围 {2}，工作区权限 {3}",
  "Agent {0}: {1}": "智能体 {0}：{1}",
  ok: "正常",
  "{0} is gone. Run `{1}`.": "{0} 已不存在。请运行 `{1}`。",
  "{0} in {1} is missing or out of date. Run `{2}`.": "{1} 中的{0}缺失或已过时。请运行 `{2}`。",
  "The plugin's {0} is missing or out of date. Run `{1}`.": "插件的 {0} 缺失或已过时。请运行 `{1}`。",
};
