/** The Kubernetes back end. */
export const KUBERNETES = {
  "a pod can't show Windows paths": "Pod 无法显示 Windows 路径",
  "Run skillmoat in WSL2, or on a gateway in the cluster.": "请在 WSL2 中运行 skillmoat，或使用集群内的网关。",
  'the kubeconfig has no context named "{0}"': 'kubeconfig 中没有名为 "{0}" 的上下文',
  "the kubeconfig has no current context": "kubeconfig 没有当前上下文",
  "Set sandbox.kubernetes.context to one that `kubectl config get-contexts` lists.":
    "请把 sandbox.kubernetes.context 设为 `kubectl config get-contexts` 列出的某个上下文。",
  "Write sandbox.kubernetes.namespace in lower-case letters, digits and hyphens.":
    "sandbox.kubernetes.namespace 只能包含小写字母、数字和连字符。",
  '"{0}" is not the name of a namespace': '"{0}" 不是有效的命名空间名称',
  "Set sandbox.kubernetes.kubeconfig, or KUBECONFIG, to the file that kubectl uses.":
    "请把 sandbox.kubernetes.kubeconfig 或 KUBECONFIG 设为 kubectl 使用的文件。",
  "there is no kubeconfig at {0}": "{0} 处没有 kubeconfig",
  "{0} is not a kubeconfig ({1})": "{0} 不是有效的 kubeconfig（{1}）",
  "Check it with `kubectl config view`.": "请用 `kubectl config view` 检查。",
  "Bind the Role in skillmoat's deploy/sandboxes.yaml to this account, or set sandbox.kubernetes.namespace.":
    "请把 skillmoat 的 deploy/sandboxes.yaml 中的 Role 绑定到此账号，或设置 sandbox.kubernetes.namespace。",
  "this account has no permission to {0} in the namespace {1}": "此账号在命名空间 {1} 中没有 {0} 的权限",
  "the cluster at {0} can't be reached ({1})": "无法连接 {0} 处的集群（{1}）",
  "Check it with `kubectl version`.": "请用 `kubectl version` 检查。",
  "the cluster at {0} rejected the credentials": "{0} 处的集群拒绝了凭据",
  "Log in to the cluster again.": "请重新登录集群。",
  "Create it (`kubectl create namespace {0}`), or set sandbox.kubernetes.namespace.":
    "请创建它（`kubectl create namespace {0}`），或设置 sandbox.kubernetes.namespace。",
  "there is no namespace {0}": "命名空间 {0} 不存在",
  "Set sandbox.kubernetes.runtimeClassName to one that `kubectl get runtimeclass` lists.":
    "请把 sandbox.kubernetes.runtimeClassName 设为 `kubectl get runtimeclass` 列出的某一项。",
  "Check sandbox.docker and sandbox.kubernetes against the rules of the namespace.":
    "请对照该命名空间的规则检查 sandbox.docker 和 sandbox.kubernetes。",
  "the cluster refused to {0} ({1})": "集群拒绝了 {0}（{1}）",
  "the cluster can't end a command's input": "该集群无法结束命令的输入",
  "Use Kubernetes 1.30 or later.": "请使用 Kubernetes 1.30 或更高版本。",
  "Delete that policy, or give the sandboxes a namespace of their own with sandbox.kubernetes.namespace.":
    "请删除该策略，或用 sandbox.kubernetes.namespace 为沙箱指定专用的命名空间。",
  "the NetworkPolicy {0} opens the network of sandbox pods in {1}": "NetworkPolicy {0} 放开了 {1} 中沙箱 Pod 的网络",
  "Use an image that has bash or BusyBox's nc, such as the one that `skillmoat sandbox build` makes.":
    "请使用带有 bash 或 BusyBox nc 的镜像，例如 `skillmoat sandbox build` 构建的镜像。",
  "the image has nothing with which to prove that a pod's network is closed": "镜像中没有能用来验证 Pod 网络已关闭的工具",
  "Use a network plugin that enforces egress policies, also towards the node, such as Calico or Cilium.":
    "请使用能执行出站策略（包括发往节点的流量）的网络插件，例如 Calico 或 Cilium。",
  "this cluster does not enforce NetworkPolicy: under a deny-all policy, a pod reached {0}":
    "此集群不执行 NetworkPolicy：在全部拒绝的策略下，Pod 仍连上了 {0}",
  "it was deleted": "它已被删除",
  "it was evicted: {0}": "它已被驱逐：{0}",
  "it ran out of memory": "它的内存耗尽了",
  "it has ended": "它已结束",
  "its container {0} ended: {1}": "它的容器 {0} 已结束：{1}",
  "the pod did not start ({0})": "Pod 未能启动（{0}）",
  "the pod did not start in time": "Pod 未能按时启动",
  "`kubectl -n {0} get events` shows more.": "`kubectl -n {0} get events` 可查看详情。",
  "The image needs /bin/sh and the tools of BusyBox. {0}": "镜像需要 /bin/sh 和 BusyBox 的工具。{0}",
  "Check sandbox.kubernetes.nodeSelector and runtimeClassName, or add a node.":
    "请检查 sandbox.kubernetes.nodeSelector 和 runtimeClassName，或增加节点。",
  "no node can take the pod ({0})": "没有节点能运行该 Pod（{0}）",
  "Build it with `skillmoat sandbox build`, push it to a registry that the cluster can pull from, and set sandbox.docker.image.":
    "请用 `skillmoat sandbox build` 构建镜像，推送到集群能拉取的镜像仓库，再设置 sandbox.docker.image。",
  "Push it to a registry that the cluster can pull from, or set sandbox.docker.image to one that is there.":
    "请把它推送到集群能拉取的镜像仓库，或把 sandbox.docker.image 设为仓库中已有的镜像。",
  "the cluster can't pull the image {0} ({1})": "集群无法拉取镜像 {0}（{1}）",
  "Run it again. If it keeps failing, check that the image has /bin/sh and dd, and that `kubectl exec` works.":
    "请重试。如果一直失败，请检查镜像是否有 /bin/sh 和 dd，以及 `kubectl exec` 是否可用。",
  "the pod {0} could not be entered ({1})": "无法进入 Pod {0}（{1}）",
  "In a pod it has no network, no root and a read-only image. Install packages in the image.":
    "在 Pod 中它没有网络和 root 权限，镜像也是只读的。请把软件包装进镜像。",
  "the image {0} has no {1}": "镜像 {0} 中没有 {1}",
  "Use an image that has at least the tools of BusyBox.": "请使用至少带有 BusyBox 工具的镜像。",
  "Use an image that has Node, such as the one that `skillmoat sandbox build` makes.":
    "请使用带有 Node 的镜像，例如 `skillmoat sandbox build` 构建的镜像。",
  "its relay did not start": "它的中继未能启动",
  "sandbox.docker.user gives all pods one user id, whose processes count together":
    "sandbox.docker.user 让所有 Pod 共用一个用户 ID，其进程会合并计数",
  "it depends on the runtime class": "这取决于运行时类",
  'sandbox.docker.user is "{0}", but a pod needs a numeric id that is not root\'s.':
    'sandbox.docker.user 是 "{0}"，但 Pod 需要非 root 的数字 ID。',
  'Remove it, or write it like "1000:1000".': '请删除它，或写成 "1000:1000" 这样的形式。',
  "a cluster's credentials": "集群的凭据",
  "With {0}, the pod would need more than {1} files or {2} from this machine.":
    "加上 {0} 后，Pod 需要从本机复制超过 {1} 个文件或 {2}。",
  "Name a smaller folder, or put programs and large data into the image.": "请指定更小的文件夹，或把程序和大型数据放进镜像。",
  "{0} changed here while the command changed it in the pod. The pod's version is {1}{2}.":
    "命令在 Pod 中修改 {0} 的同时，它在本机也被改动了。Pod 中的版本已保存为 {1}{2}。",
  "More files changed on both sides. The pod's versions end in .conflict_ and an id.":
    "还有更多文件在两边都被改动。Pod 中的版本以 .conflict_ 加编号结尾。",
  "It was not run again. Check what it did before you run it again, which takes a new pod.":
    "命令没有被重新运行。请先检查它做了什么，再决定是否重跑；重跑会使用新的 Pod。",
  "The pod ended after the command was sent ({0}), so it may have run, wholly or in part.":
    "命令发出后 Pod 结束了（{0}），因此它可能已全部或部分执行。",
  "The connection to the pod was lost after the command was sent, so it may have run, wholly or in part.":
    "命令发出后与 Pod 的连接中断了，因此它可能已全部或部分执行。",
  "The command ran, but not all of its changes could be brought back from the pod ({0}).":
    "命令已运行，但它的改动未能全部从 Pod 取回（{0}）。",
  "Check what it did before you run it again.": "请先检查它做了什么，再重新运行。",
  "Wait for running commands to end, lower sandbox.docker.memory or cpus, or raise the quota (`kubectl -n {0} describe quota`).":
    "请等待正在运行的命令结束，调低 sandbox.docker.memory 或 cpus，或提高配额（`kubectl -n {0} describe quota`）。",
  "The quota of the namespace {0} is full ({1}).": "命名空间 {0} 的配额已满（{1}）。",
  "Run it again. If it keeps failing, check that the image has tar, dd, find, xargs and stat, and that the node has disk space.":
    "请重试。如果一直失败，请检查镜像是否有 tar、dd、find、xargs 和 stat，以及节点是否还有磁盘空间。",
  "The files could not be copied into the pod ({0}).": "无法把文件复制到 Pod 中（{0}）。",
  "It was killed, as happens past the pod's memory limit. sandbox.docker.memory sets that.":
    "它被强制终止了，通常是因为超出了 Pod 的内存上限。上限由 sandbox.docker.memory 设置。",
  "It was not run again. Its changes to files did not come back, but what it sent to hosts stays sent.":
    "命令没有被重新运行。它对文件的改动没有取回，但已经发往其他主机的内容无法撤回。",
  "{0}; every file that it wrote is in {1}": "{0}；它写入的所有文件都保存在 {1}",
  "the name {0} is not UTF-8": "名称 {0} 不是 UTF-8 编码",
  "its files could not be listed": "无法列出其中的文件",
  "Names that are not UTF-8, such as {0}, can't be copied, so to the command those files are missing.":
    "名称不是 UTF-8 编码的文件（如 {0}）无法复制，因此命令看不到它们。",
};
