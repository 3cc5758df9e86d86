/** Why a run or a draft did less than was asked. */
export const OUTCOMES = {
  "Nothing was changed. Run the skill again.": "没有改动任何文件。请重新运行该技能。",
  "{0} could not be changed: {1}.": "无法改动 {0}：{1}。",
  "Nothing was changed. Mend that, then apply it again.": "没有改动任何文件。请解决之后重新应用。",
  "Under {0} the draft is at {1}, so use relative paths.": "在 {0} 中草稿位于 {1}，请使用相对路径。",
  "a plain one takes its place, without {0}": "改用不含 {0} 的普通版本",
  "The draft changes no file at {0}.": "草稿没有改动 {0} 处的文件。",
  "{0} is not a PNG, JPEG, GIF, WebP or AVIF picture.": "{0} 不是 PNG、JPEG、GIF、WebP 或 AVIF 图片。",
  "Ask for its diff instead.": "请改看它的差异。",
  "Name the folder that holds it.": "请指定它所在的文件夹。",
  "Check the path, or name the folder in which it is to be made.": "请检查路径，或指定要在其中创建它的文件夹。",
  "all of it, as it is too large": "全部内容（文件太大）",
  "The files that were left out are in {0}.": "未应用的文件保存在 {0}。",
  "Not all of the files that were left out could be kept in {0}: {1}": "未应用的文件未能全部保存到 {0}：{1}",
  "it stays where it is, since {0} is withheld at its new place": "它留在原处，因为 {0} 在新位置不会被应用",
  "{0} is the home folder, or holds it": "{0} 是主目录，或包含主目录",
  "{0} belongs to {1}": "{0} 属于{1}",
  "`skillmoat runs diff {0}` shows it, and `skillmoat apply {1}` applies it.":
    "用 `skillmoat runs diff {0}` 查看，用 `skillmoat apply {1}` 应用。",
  "It was stopped, because the draft grew past {0} (drafts.maxBytes).": "草稿超过了 {0}（drafts.maxBytes），命令已被终止。",
  "The person denied this": "用户已拒绝",
  "The approval was used up or has expired": "批准已用过或已过期",
  "A person must approve this: {0}": "需要有人批准：{0}",
  "The plan has {0} steps, more than {1} times the {2} expected. Check the inputs, or raise --expect.":
    "计划有 {0} 步，超过预期 {2} 步的 {1} 倍。请检查输入，或调大 --expect。",
  "Run {0} is undone as far as it can be, so this goes on to the apply before it.":
    "运行 {0} 能撤销的都已撤销，现在撤销它之前的那次应用。",
  "{0} reported an error, so none of its changes were applied.": "{0} 报告了错误，因此它的改动都没有应用。",
  "{0} was left out: {1}.": "未应用 {0}：{1}。",
  "{0} would move or remove something that must stay, so nothing was changed.":
    "{0} 会移动或删除必须保留的内容，因此没有改动任何文件。",
  "{0} So {1} changes the real files itself, and undo is best effort.": "{0} 因此 {1} 会直接改动真实文件，撤销只能尽力而为。",
  "The paths and autoApply of {0} belong to {1}, so {2} asks instead.": "{0} 的 paths 和 autoApply 属于 {1}，因此 {2} 需要询问。",
  "Set `entry` in the manifest to a file, or to a command such as [python3, src/main.py].":
    "请把清单中的 `entry` 设为一个文件，或 [python3, src/main.py] 这样的命令。",
  "The skill would change {0} that its preview did not list ({1}), so nothing was changed. Preview it again.":
    "技能要改动 {0}（{1}），而预览中没有列出，因此没有改动任何文件。请重新预览。",
  "A skill with effects: plan must print `items`, a list of {source, target}.":
    "effects 为 plan 的技能必须输出 `items`，即 {source, target} 的列表。",
  "The plan has {0} items; the limit is {1}.": "计划有 {0} 项，上限是 {1}。",
  "{0} would be overwritten.": "{0} 会被覆盖。",
  "items[{0}] is not an object.": "items[{0}] 不是对象。",
  "items[{0}] needs a source, a target, and an op of move, copy or trash (which needs no target).":
    "items[{0}] 需要 source、target，以及取值为 move、copy 或 trash 的 op（trash 不需要 target）。",
  "The plan was refused for {0} of its steps, and nothing was changed.": "计划中有 {0} 步被拒绝，没有改动任何文件。",
  "The skill printed nothing. It must print one JSON object on stdout.": "技能没有任何输出。它必须向 stdout 输出一个 JSON 对象。",
  "stdout must be exactly one JSON object, but it has {0}. Send log lines to stderr.":
    "stdout 必须正好是一个 JSON 对象，但它含有 {0}。日志请写到 stderr。",
  "The skill timed out after {0} s and was stopped. If it needs longer, raise timeout in its manifest.":
    "技能运行超过 {0} 秒，已被终止。如果需要更久，请调大清单中的 timeout。",
  "The skill's output passed the limit of {0} MiB, and it was stopped. Write large data to a file.":
    "技能的输出超过 {0} MiB 的上限，已被终止。大量数据请写入文件。",
  "The result is nested more than {0} levels deep.": "结果的嵌套超过 {0} 层。",
  'The output "{0}", which the manifest declares, {1}.': "清单声明的输出“{0}”{1}。",
  "is missing": "缺失",
  "{0} is outside the skill's path inputs.": "{0} 不在技能的路径输入之内。",
  "a git repository's own files": "git 仓库自己的文件",
  "{0} belongs to {1}, which no plan may change.": "{0} 属于{1}，任何计划都不能改动。",
  "{0} Undo will not act on this move.": "{0} 撤销不会处理这次移动。",
  "Run {0}{1} was cut off. `skillmoat undo {2}` restores its files.":
    "运行 {0}{1} 被中断。用 `skillmoat undo {2}` 恢复它的文件。",
  "`skillmoat doctor` shows what is in the way.": "用 `skillmoat doctor` 查看原因。",
  "A preview can't write; to let it, apply the run.": "预览不能写入；要写入，请应用这次运行。",
  "A skill with effects: plan can never write.": "effects 为 plan 的技能永远不能写入。",
  "let {0} read {1}": "允许 {0} 读取 {1}",
  "{0} downloads {1} (sha256 {2}) into {3}": "{0} 要把 {1}（sha256 {2}）下载到 {3}",
};
