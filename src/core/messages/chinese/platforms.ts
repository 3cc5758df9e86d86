/** The sandbox image, and what differs on Windows and macOS. */
export const PLATFORMS = {
  "Build it: skillmoat sandbox build": "请构建它：skillmoat sandbox build",
  "The koffi package did not load, and without it a command on Windows can't be stopped.":
    "koffi 包未能加载；没有它，Windows 上的命令无法被终止。",
  "Install skillmoat again, with its optional dependencies.": "请重新安装 skillmoat，并包含其可选依赖。",
  "Windows gave no job object to hold the command.": "Windows 未能提供容纳该命令的作业对象。",
  "cmd.exe can't start in the network folder {0}, and would run in the Windows folder instead.":
    "cmd.exe 无法在网络文件夹 {0} 中启动，它会改在 Windows 文件夹中运行。",
  "Map it to a drive letter, or name another folder.": "请把它映射为盘符，或换一个文件夹。",
  '{0} is a batch file, and cmd.exe would run or expand an argument that holds ", %, ! or a line break.':
    '{0} 是批处理文件，参数中若含有 "、%、! 或换行，cmd.exe 会执行或展开它。',
  "Leave those characters out, pass the text in a file, or run the program that the batch file starts.":
    "请去掉这些字符，或通过文件传递文本，或直接运行该批处理文件所启动的程序。",
  "cmd.exe runs only the first line of shell text.": "cmd.exe 只会运行 shell 文本的第一行。",
  "Join the lines with &&.": "请用 && 连接各行。",
  "finds other programs than Windows does": "找到的程序与 Windows 找到的不同",
  "is for cmd.exe or PowerShell, whose languages are not parsed": "交由 cmd.exe 或 PowerShell 执行，而它们的语言不会被解析",
  "Windows has no sandbox, so skills run on this machine, under your exec policy. For the sandbox and drafts, run both skillmoat and the agent in WSL 2.":
    "Windows 上没有沙箱，技能会在本机按你的执行策略运行。要使用沙箱和草稿，请把 skillmoat 和智能体都放在 WSL 2 中运行。",
  "This disk can't hold a link, so {0} was added to skills.load.extraDirs. Remove it there to unlink it.":
    "此磁盘不支持链接，因此已把 {0} 加入 skills.load.extraDirs。要取消链接，请从那里删除它。",
  "The SQLite driver did not load.": "SQLite 驱动未能加载。",
  "Install Microsoft's Visual C++ runtime, which it needs: winget install Microsoft.VCRedist.2015+.x64":
    "请安装它所需的 Microsoft Visual C++ 运行库：winget install Microsoft.VCRedist.2015+.x64",
  "It is built only for x64. Use the x64 build of Node, or WSL 2.": "它只有 x64 版本。请使用 x64 版的 Node，或使用 WSL 2。",
  "a container can't protect folders on a Windows disk": "容器无法保护 Windows 磁盘上的文件夹",
  "For the sandbox, run skillmoat in WSL 2 (`wsl --install`). Here, `exec --host` runs a command under your exec policy.":
    "要使用沙箱，请在 WSL 2 中运行 skillmoat（`wsl --install`）。在这里，可用 `exec --host` 按你的执行策略运行命令。",
  "node starts": "node 能启动",
  "git starts": "git 能启动",
  "its own folder can be written": "自己的文件夹可写",
  "a write elsewhere is refused": "写入别处会被拒绝",
  "other files are hidden": "其他文件不可见",
  "the home folder is hidden": "主目录不可见",
  "this machine's ports are closed": "本机端口不可访问",
  "Self-test of {0}": "{0} 的自检",
  "its self-test did not find that {0}": "自检未能确认：{0}",
  "its self-test did not find that {0} ({1})": "自检未能确认：{0}（{1}）",
  "The sandbox is faulty: {0}.": "沙箱有故障：{0}。",
  'Report this with the output of `skillmoat doctor`. Meanwhile, set agents.defaults.sandbox.backend to "docker" or "podman".':
    '请附上 `skillmoat doctor` 的输出报告此问题。在此期间，可把 agents.defaults.sandbox.backend 设为 "docker" 或 "podman"。',
  "WSL 1 has no namespaces. In PowerShell, run: wsl --set-version {0} 2":
    "WSL 1 不支持命名空间。请在 PowerShell 中运行：wsl --set-version {0} 2",
  "This container forbids the namespaces that a sandbox needs. Start it with these options, which weaken its own confinement: {0}":
    "此容器不允许在其中创建沙箱。请用以下选项启动它（这会削弱容器自身的隔离）：{0}",
  "This pod forbids the namespaces that a sandbox needs. Give commands pods of their own: skillmoat config set agents.defaults.sandbox.backend kubernetes":
    "此 Pod 不允许在其中创建沙箱。请让命令在各自的 Pod 中运行：skillmoat config set agents.defaults.sandbox.backend kubernetes",
  "AppArmor keeps user namespaces from bwrap. Run: {0}": "AppArmor 禁止 bwrap 使用用户命名空间。请运行：{0}",
  "User namespaces are off. Run: {0}": "用户命名空间已关闭。请运行：{0}",
  "Install it with: {0}": "安装命令：{0}",
  "Start it with: {0}": "启动命令：{0}",
  'Join the docker group, which amounts to root, then log in again: sudo usermod -aG docker "$USER"':
    '请加入 docker 组（相当于 root 权限），然后重新登录：sudo usermod -aG docker "$USER"',
  "In Docker Desktop, turn on Settings > Resources > WSL integration for this distribution.":
    "请在 Docker Desktop 的 Settings > Resources > WSL integration 中启用此发行版。",
  "{0} is on a Windows disk, where locks and the sandbox's read-only folders are not reliable.":
    "{0} 位于 Windows 磁盘上，那里的文件锁和沙箱的只读文件夹都不可靠。",
  "Keep the state folder and the workspace in your Linux home folder.": "请把状态文件夹和工作区放在 Linux 主目录中。",
  "Build the default image, which has Node, Python, uv and git": "构建默认镜像，其中有 Node、Python、uv 和 git",
  "Start from this copy of node:24-bookworm-slim, such as a mirror's":
    "以 node:24-bookworm-slim 的这个副本为基础，例如镜像站上的副本",
  "Built {0} with {1}.": "已用 {1} 构建 {0}。",
  "To have the sandbox use it:": "要让沙箱使用它：",
  "Building the image needs Docker or Podman. Install or start one of them.":
    "构建镜像需要 Docker 或 Podman。请安装或启动其中之一。",
  "{0} is not the name of an image.": "{0} 不是镜像名称。",
  "Write it like docker.io/library/node:24-bookworm-slim.": "请写成 docker.io/library/node:24-bookworm-slim 这样的形式。",
  "{0} could not build the image: {1}": "{0} 未能构建镜像：{1}",
  "It needs Docker Hub, Debian's packages and PyPI. Where Docker Hub is out of reach, give --base a mirror's node:24-bookworm-slim.":
    "构建需要访问 Docker Hub、Debian 软件源和 PyPI。若无法访问 Docker Hub，请用 --base 指定镜像站上的 node:24-bookworm-slim。",
  holds: "成立",
  "a test can be set up": "能够准备测试",
};
