/** Why a command or its sandbox could not run. */
export const SANDBOX = {
  "not enforced: lifted in the config": "未生效：已在配置中取消",
  "not enforced: {0}": "未生效：{0}",
  "for the container": "针对整个容器",
  "for each process, not for all of them together": "针对每个进程，而非所有进程的总和",
  "what is kept of each stream is capped": "每个输出流保留的内容有上限",
  "{0}, threads included": "{0}，含线程",
  "the back end is not available": "该后端不可用",
  "{0} stood where the sandbox shows {1}. It was renamed to {2}.": "{0} 占用了沙箱显示 {1} 的位置，已改名为 {2}。",
  "{0} was removed or replaced, and the sandbox must show a folder there.": "{0} 已被删除或替换，而沙箱需要那里是文件夹。",
  "Put a real folder in its place. In a draft, apply or discard the draft.":
    "请在原处放一个真正的文件夹。如果是在草稿中，请应用或丢弃草稿。",
  "Programs were looked for on the host instead. {0} {1}": "已改为在本机查找程序。{0} {1}",
  "the whole machine": "整台机器",
  "The workspace {0} would show the sandbox {1}.": "工作区 {0} 会让沙箱看到{1}。",
  "Use a project folder as the workspace.": "请用项目文件夹作为工作区。",
  "{0} appeared while the skill ran.": "技能运行期间出现了 {0}。",
  "The skill's version is kept at {0}.": "技能生成的版本保存在 {0}。",
  "Use a folder below {0}. To work on one of the person's folders, name it in `folders` (`--folder`).":
    "请使用 {0} 之下的文件夹。要处理用户的文件夹，请用 `folders`（`--folder`）指定。",
  "{0} is not a folder in the sandbox.": "{0} 不是沙箱中的文件夹。",
  "the system": "系统",
  "{0} belongs to {1}, which no skill may {2}.": "{0} 属于{1}，任何技能都不能对它执行 {2}。",
  "{0} does not exist, and a skill may not create it.": "{0} 不存在，技能也不能创建它。",
  "Create it yourself, or name another path.": "请自己创建它，或换一个路径。",
  "while the sandbox ran": "在沙箱运行期间",
  "during or after a sandboxed command whose skillmoat was killed":
    "在某条沙箱命令运行期间或之后（该命令的 skillmoat 被强行终止）",
  "{0} is a protected path and appeared {1}.": "{0} 是受保护的路径，却{1}出现了。",
  "{0} It was renamed to {1}. If you made it yourself, rename it back.": "{0} 已改名为 {1}。如果是你自己创建的，请改回原名。",
  "{0} Check it, as it could not be renamed: {1}": "{0} 无法给它改名，请检查：{1}",
  "{0} changed {1}. Agents run what it says, unconfined, so check it before starting one there.":
    "{0} {1}有改动。智能体会在沙箱之外执行其中的内容，请先检查，再在那里启动智能体。",
  "Seatbelt has no such limit": "Seatbelt 没有这种限制",
  "A {0} profile needs a container.": "{0} 配置文件需要容器。",
  "skillmoat has no such back end": "skillmoat 没有这个后端",
  "Set agents.defaults.sandbox.backend to one of {0}.": "请把 agents.defaults.sandbox.backend 设为以下之一：{0}。",
  "{0} became a link while the sandbox was being set up.": "建立沙箱期间，{0} 变成了链接。",
  "Check it, then run the command again.": "请检查它，再重新运行命令。",
  'Install it ("apt install bubblewrap", "dnf install bubblewrap"), or set agents.defaults.sandbox.backend to "docker" or "podman".':
    '请安装它（"apt install bubblewrap"、"dnf install bubblewrap"），或把 agents.defaults.sandbox.backend 设为 "docker" 或 "podman"。',
  'Allow unprivileged user namespaces (on Ubuntu, with an AppArmor profile for bwrap), or set agents.defaults.sandbox.backend to "docker" or "podman".':
    '请允许非特权用户命名空间（Ubuntu 上需要为 bwrap 添加 AppArmor 配置），或把 agents.defaults.sandbox.backend 设为 "docker" 或 "podman"。',
  "bubblewrap could not set up the sandbox's folders.": "bubblewrap 无法建立沙箱的文件夹。",
  'Check the mounts in "skillmoat sandbox explain".': '请用 "skillmoat sandbox explain" 检查挂载。',
  "the kernel exempts root": "内核不限制 root",
  "Linux before 5.14 counts the user's other processes too": "5.14 之前的 Linux 会把该用户的其他进程也算在内",
  "it runs only on Linux": "它只能在 Linux 上运行",
  "Set agents.defaults.sandbox.backend to another.": "请把 agents.defaults.sandbox.backend 设为其他后端。",
  "bwrap exited with code {0}": "bwrap 的退出码是 {0}",
  "its network could not be entered ({0})": "无法进入它的网络（{0}）",
  "there is no system call filter for {0}": "没有适用于 {0} 的系统调用过滤器",
  "A path or variable for the sandbox holds a NUL byte.": "传给沙箱的某个路径或变量含有 NUL 字节。",
  'Install util-linux and allow user namespaces, or set agents.defaults.sandbox.backend to "docker" or "podman".':
    '请安装 util-linux 并允许用户命名空间，或把 agents.defaults.sandbox.backend 设为 "docker" 或 "podman"。',
  "no network could be made for it ({0})": "无法为它建立网络（{0}）",
  "The draft of {0} could not be read: {1}": "无法读取 {0} 的草稿：{1}",
  "Check that the folder is still there, then try again.": "请确认该文件夹还在，然后重试。",
  "it cannot serve this command's hosts, since {0}": "它无法为此命令提供主机访问，因为{0}",
  'Set agents.defaults.sandbox.backend to "docker" or "podman".':
    '请把 agents.defaults.sandbox.backend 设为 "docker" 或 "podman"。',
  "it needs macOS": "它需要 macOS",
  "Install util-linux.": "请安装 util-linux。",
  'Set drafts.method to "copy".': '请把 drafts.method 设为 "copy"。',
  "is not two absolute paths": "不是两个绝对路径",
  'The bind "{0}" in sandbox.docker.binds {1}.': "sandbox.docker.binds 中的“{0}”{1}。",
  'Write it like "/srv/data:/data:ro".': '请写成 "/srv/data:/data:ro" 的形式。',
  "would expose {0}": "会暴露{0}",
  "Bind a folder that holds only what the sandbox needs.": "请绑定只含沙箱所需内容的文件夹。",
  "names no file or folder on this machine": "不是本机上的文件或文件夹",
  "Create it, or remove the bind.": "请创建它，或删除这条绑定。",
  "would cover {0}, which the sandbox uses": "会遮住沙箱要用的 {0}",
  "Choose another target, such as /data.": "请换一个目标位置，例如 /data。",
  'sandbox.docker.{0}Profile "unconfined" would turn that protection off.':
    '把 sandbox.docker.{0}Profile 设为 "unconfined" 会关闭这项保护。',
  "Remove it, or name a profile.": "请删除它，或指定一个配置文件。",
  "{0} is a link that leads to {1}, and a sandbox that can write {2} could replace it.":
    "{0} 是指向 {1} 的链接，能写入 {2} 的沙箱可以替换它。",
  "Put a real folder in place of the link, or make a narrower folder writable.":
    "请用真正的文件夹代替该链接，或缩小可写文件夹的范围。",
  "The {0} sandbox is not available: {1}.": "{0} 沙箱不可用：{1}。",
  'Mode "all" sandboxes every session.': '"all" 模式下所有会话都在沙箱中运行。',
  'Mode "off" runs commands on the host.': '"off" 模式下命令在本机上运行。',
  'Mode "non-main" runs the main session on the host.': '"non-main" 模式下主会话在本机上运行。',
  'Mode "non-main" sandboxes {0}, which is not the main session.': '{0} 不是主会话，在 "non-main" 模式下于沙箱中运行。',
  'sandbox.docker.memory is "{0}", which is not a size.': "sandbox.docker.memory 的值“{0}”不是有效的大小。",
  'Write it like "512m" or "2g".': '请写成 "512m" 或 "2g" 的形式。',
  'Use "none" with `skillmoat skills grant`, or "bridge".': '请使用 "none" 并配合 `skillmoat skills grant`，或使用 "bridge"。',
  'sandbox.docker.network "{0}" would put the sandbox in another\'s network.':
    "sandbox.docker.network“{0}”会让沙箱进入别处的网络。",
  "Not all of the skill's state could be kept: {0}": "技能的状态未能全部保留：{0}",
  "{0} names a remote engine ({1}), which cannot mount this machine's workspace and skills":
    "{0} 指向远程引擎（{1}），它无法挂载本机的工作区和技能",
  "Unset {0} to use a local engine, or run skillmoat on that machine.":
    "请取消 {0} 以使用本地引擎，或在那台机器上运行 skillmoat。",
  "{0} is not on PATH": "PATH 中没有 {0}",
  "Install it, or set agents.defaults.sandbox.backend to another back end.":
    "请安装它，或把 agents.defaults.sandbox.backend 设为其他后端。",
  'Pull or build it ("{0} pull {1}"), or set agents.defaults.sandbox.docker.image to one that you have.':
    '请拉取或构建它（"{0} pull {1}"），或把 agents.defaults.sandbox.docker.image 设为已有的镜像。',
  "the image {0} is not on this machine": "本机没有镜像 {0}",
  "Start {0}, or set agents.defaults.sandbox.backend to another back end.":
    "请启动 {0}，或把 agents.defaults.sandbox.backend 设为其他后端。",
  "{0} has no memory cgroup controller here": "{0} 在这里没有 memory cgroup 控制器",
  "{0} has no pids cgroup controller here": "{0} 在这里没有 pids cgroup 控制器",
  "it did not answer in time": "它没有及时应答",
  "it exited with code {0}": "它的退出码是 {0}",
  "Start {0}, then try again.": "请启动 {0}，然后重试。",
  "{0} could not remove a container: {1}": "{0} 无法删除容器：{1}",
  "Use an image that has Node, or set agents.defaults.sandbox.backend to another back end.":
    "请使用带有 Node 的镜像，或把 agents.defaults.sandbox.backend 设为其他后端。",
  "its relay did not start ({0})": "它的中继没有启动（{0}）",
  "Check agents.defaults.sandbox.docker. The engine must see this machine's folders, which a remote one does not.":
    "请检查 agents.defaults.sandbox.docker。引擎必须能看到本机的文件夹，远程引擎做不到。",
  "the container did not start: {0}": "容器没有启动：{0}",
  'Installing packages needs docker.network, docker.readOnlyRoot: false and docker.user: "0:0".':
    '安装软件包需要 docker.network、docker.readOnlyRoot: false 和 docker.user: "0:0"。',
  "The sandbox's setupCommand failed: {0}": "沙箱的 setupCommand 失败：{0}",
  "its folder, environment or sandbox changed": "它的文件夹、环境或沙箱变了",
  "{0} is not a package index. If yours needs it, add it to network.indexHosts.":
    "{0} 不是软件包索引。如果你的索引需要它，请把它加入 network.indexHosts。",
  "It runs a skill's file, but gets that skill's hosts and keys only if it names the skill (--skill, or `skill`).":
    "它运行的是技能的文件，但只有指明该技能（--skill 或 `skill`）才能得到技能的主机和密钥。",
  "Nobody answered in time, and askFallback does not let it run. {0}": "没有人及时答复，askFallback 也不允许它运行。{0}",
  "The operator can run `skillmoat approvals resolve {0} allow-once`. Then run the same command again.":
    "操作者可以运行 `skillmoat approvals resolve {0} allow-once`，然后重新运行同一条命令。",
  "{0} was not found, or is not executable.": "找不到 {0}，或它不可执行。",
  "Packages can't be installed from inside the sandbox.": "不能在沙箱内安装软件包。",
  "It needs the package {0}.": "它需要软件包 {0}。",
  "An installer always needs an approval.": "安装程序总是需要批准。",
  "A wrapped agent needs no approval.": "由 wrap 启动的智能体无需批准。",
  "Leave out --host. `skillmoat skills grant NAME` gives a skill the network and its key inside the sandbox.":
    "请去掉 --host。`skillmoat skills grant NAME` 可以让技能在沙箱内使用网络和密钥。",
  "It can reach all your files and the network, and nothing keeps its preview read-only.":
    "它能访问你的所有文件和网络，预览也无法保证只读。",
  "--no-sandbox was given.": "指定了 --no-sandbox。",
  "skills.typed.sandbox is false.": "skills.typed.sandbox 是 false。",
  "{0}\nOr, for a skill that you trust, add --no-sandbox.": "{0}\n如果你信任该技能，也可以加上 --no-sandbox。",
  "warning: {0} runs without a sandbox. {1} {2}": "警告：{0} 在沙箱之外运行。{1} {2}",
  "{0} is gone or no longer used": "{0} 已不存在或不再使用",
  "{0} now leads to {1}": "{0} 现在指向 {1}",
  "docs/approvals.md describes the document.": "文档格式见 docs/approvals.md。",
  "{0} never matches, because it is a link. Use its name alone, or {1}.": "{0} 是链接，永远不会匹配。请只写它的名称，或写 {1}。",
  "The argument pattern of the denied {0} can't be used, so every call of it asks: {1}.":
    "拒绝列表中 {0} 的参数模式无法使用，因此每次调用它都会询问：{1}。",
  "{0} in tools.exec.safeBins has no effect: {1}.": "tools.exec.safeBins 中的 {0} 不起作用：{1}。",
  "reaches skillmoat's own settings": "会触及 skillmoat 自己的设置",
  "A wrapped agent's commands stay in its sandbox.": "由 wrap 启动的智能体，其命令只能在它的沙箱中运行。",
  "Leave out host and node, or ask the user to run it.": "请去掉 host 和 node，或让用户来运行。",
  "Look with `skillmoat runs diff {0}`, and apply it with `skillmoat apply {1}`. Or add --allow-destructive.":
    "用 `skillmoat runs diff {0}` 查看，用 `skillmoat apply {1}` 应用。也可以加上 --allow-destructive。",
  "the {0} sandbox's image": "{0} 沙箱的镜像",
  "the {0} sandbox, which has the system's programs and installed interpreters": "{0} 沙箱（含系统程序和已安装的解释器）",
  "the {0} sandbox, which has the system's programs and installed interpreters; sandbox.docker.binds can add a folder of the host's PATH":
    "{0} 沙箱（含系统程序和已安装的解释器；可用 sandbox.docker.binds 加入本机 PATH 中的文件夹）",
};
