cases:
  - name: an empty folder
    inputs: { target_dir: . }
    expect:
      output: { status: success, processed: 0, items: [] }

  - name: a preview plans, and moves nothing
    files: [a.pdf]
    inputs: { target_dir: . }
    expect:
      output:
        preview_only: true
        moved: 0
        items: [{ source: a.pdf, target: documents/pdf/a.pdf, action: planned, category: documents/pdf }]

  - name: mixed types, in any letter case, and a second run moves nothing
    files: [项目资料.pdf, notes.DOCX, photo.Jpg, backup.tar.gz, setup.exe, song.mp3, film.mkv, tool.py]
    inputs: { target_dir: . }
    idempotent: true
    expect:
      output: { status: success, moved: 8 }
      tree:
        - documents/pdf/项目资料.pdf
        - documents/word/notes.DOCX
        - images/photo.Jpg
        - archives/backup.tar.gz
        - installers/setup.exe
        - audio/song.mp3
        - video/film.mkv
        - code/tool.py

  - name: an unknown extension, or none
    files: [data.xyz, LICENSE]
    inputs: { target_dir: . }
    expect:
      tree: [others/data.xyz, others/LICENSE]

  - name: a clash gets another name
    files: [a.png, images/a.png]
    inputs: { target_dir: . }
    apply: true
    expect:
      output: { status: success, moved: 1, failed: 0 }

  - name: subfolders, hidden files and running downloads stay
    files: [project/a.pdf, .hidden.pdf, setup.exe.crdownload]
    inputs: { target_dir: . }
    expect:
      output: { items: [{ reason: hidden }, { reason: partial_download }] }
      tree: [project/a.pdf, .hidden.pdf, setup.exe.crdownload]

  - name: the user's own rules
    files: { in/a.pdf: "", in/b.png: "", rules.yaml: "论文: [pdf]" }
    inputs: { target_dir: in, rules_file: rules.yaml }
    expect:
      tree: [in/论文/a.pdf, in/others/b.png, rules.yaml]

  - name: it stops past max_files
    files: [a.pdf, b.pdf]
    inputs: { target_dir: ., max_files: 1 }
    expect:
      output: { status: error, errors: [{ reason: guard_tripped }] }
      tree: [a.pdf, b.pdf]

  - name: a folder that does not exist
    inputs: { target_dir: nowhere }
    expect:
      output: { status: error, errors: [{ reason: folder_missing }] }

  - name: no folder given
    expect: { error: invalid_input }

requests:
  finds:
    - tidy my downloads
    - 帮我整一下下载文件夹
  misses:
    - say hello
