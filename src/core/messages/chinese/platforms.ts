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
  "For the sandbox, run skillmoat in WSL 2 (wsl --install). To work without one, under your exec policy: skillmoat config set agents.defaults.sandbox.mode off":
    "要使用沙箱，请在 WSL 2 中运行 skillmoat（wsl --install）。若不用沙箱、只按执行策略运行：skillmoat config set agents.defaults.sandbox.mode off",
};
