name: "__NAME__"
version: 0.1.0
description: >-
  Files a folder's documents into subfolders by a keyword in their names, such as invoice or contract.
  It never deletes or overwrites. Use it when the user asks for __NAME__, or to group documents by keyword.
inputs:
  target_dir: { type: path, required: true, description: The folder whose files to group }
  preview_only: { type: boolean, default: true, description: Only show the plan }
outputs: [status, items, errors]
# The skill only proposes. Skillmoat checks the plan, applies it and can undo it.
effects: plan
permissions: { network: false }
requires: { bins: [__PROGRAMS__] }
timeout: 60
