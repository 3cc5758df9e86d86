/** The usual hints after a sandboxed command that failed. */
export const HINTS = {
  "in `folders` (`--folder`)": "用 `folders`（`--folder`）",
  "the starting folder": "起始文件夹",
  "{0} is a protected path ({1}), which no sandbox shows. Ask the person for what you need.":
    "{0} 是受保护的路径（{1}），任何沙箱都看不到。需要其中的内容时请向用户索取。",
  "The repository is in {0}, above the draft's folder. Name it {1}.": "代码仓库在 {0}，位于草稿文件夹的上层。请{1}指定它。",
  "The sandbox shows only what programs need of the system, and not {0}. `skillmoat exec --host` asks to run outside.":
    "沙箱只显示程序所需的系统文件，不含 {0}。用 `skillmoat exec --host` 可申请在沙箱之外运行。",
  "{0} is on this machine, but the sandbox doesn't show it. Name {1} {2}.": "{0} 在本机上，但沙箱看不到它。请{2}指定 {1}。",
  "Each command starts with an empty /tmp. Keep working files in {0}.": "每条命令开始时 /tmp 都是空的。请把工作文件放在 {0}。",
  "That place is read-only in the sandbox. To change a folder of the person's, name it {0}.":
    "该位置在沙箱中是只读的。要改动用户的文件夹，请{0}指定它。",
  "{0} holds {1}, which no sandbox may change. Show the person the change, for them to make.":
    "{0} 含有{1}，任何沙箱都不能改动。请把改动交给用户自己完成。",
  "{0} is a protected path ({1}). Show the person the change, for them to make.":
    "{0} 是受保护的路径（{1}）。请把改动交给用户自己完成。",
  "{0} holds installed programs, which are read-only in the sandbox.": "{0} 存放已安装的程序，在沙箱中是只读的。",
  "It ran in the sandbox, with no network but its allowed hosts.": "它在沙箱中运行，只能访问已允许的主机。",
  "If it needs another, the operator can run `skillmoat skills grant {0} --allow-host {1}` for commands with --skill {2}.":
    "如果需要其他主机，操作者可以运行 `skillmoat skills grant {0} --allow-host {1}`，它对带 --skill {2} 的命令生效。",
  "It ran in the sandbox, with no skill's key.": "它在沙箱中运行，没有任何技能的密钥。",
  "If it needs one, the operator can run `skillmoat secrets set {0} --env VARIABLE --allow-host HOST` for commands with --skill {1}.":
    "如果需要密钥，操作者可以运行 `skillmoat secrets set {0} --env VARIABLE --allow-host HOST`，它对带 --skill {1} 的命令生效。",
  "Or `skillmoat exec --host` asks to run it outside.": "也可以用 `skillmoat exec --host` 申请在沙箱之外运行。",
  "What a command leaves running ends with it.": "命令留下的后台进程会随它一起结束。",
  "A server that an earlier command started has ended with it.": "之前的命令启动的服务器已随那条命令结束。",
  "Start a server and its client in one command: `server & sleep 1; client`.":
    "请在同一条命令中启动服务器和客户端：`server & sleep 1; client`。",
  "The sandbox's image has no {0}. The operator can add it to the image, or with sandbox.docker.setupCommand.":
    "沙箱的镜像中没有 {0}。操作者可以把它加入镜像，或用 sandbox.docker.setupCommand 安装。",
  "This machine has {0}3, but no {1}.": "本机有 {0}3，但没有 {1}。",
  "{0} is not installed on this machine, so running outside the sandbox won't help. The person can install it.":
    "本机没有安装 {0}，在沙箱之外运行也没有用。用户可以安装它。",
  "Applied: {0}. `skillmoat undo {1}` takes it back.": "已应用：{0}。用 `skillmoat undo {1}` 撤销。",
};
