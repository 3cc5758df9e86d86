name: download_archiver
version: 1.0.0
description: >-
  Tidies a downloads folder, or any cluttered folder, by sorting its files into subfolders by type: documents, images, archives,
  installers, audio, video and code. It shows a preview first and can be undone. It does not delete, overwrite or unpack anything,
  read file contents, or enter subfolders. Use it when the user asks to tidy, clean up, sort or organize their downloads.
  按文件类型整理下载文件夹（下载目录），把文件归类到文档、图片、压缩包、安装包、音频、视频、代码等子文件夹；先预览，可撤销。
  不删除、不覆盖、不解压，也不处理子文件夹。当用户想整理、清理、收拾或归档下载文件夹时使用。
emoji: 🗂️
inputs:
  target_dir: { type: path, required: true, description: "The folder to tidy, such as ~/Downloads" }
  preview_only: { type: boolean, default: true, description: Only show the plan }
  rules_file: { type: path, description: "Your own rules in place of rules/categories.yaml, as YAML (category: extensions)" }
  max_files: { type: integer, default: 5000, min: 1, description: Stop if more files than this would move }
outputs: [status, preview_only, processed, moved, skipped, failed, items, errors]
entry: dist/main.cjs
effects: plan
permissions: { network: false }
timeout: 120
