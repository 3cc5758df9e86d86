cases:
  - name: groups files by keyword, and a second run changes nothing
    files: [Invoice-03.pdf, 租房合同.docx, holiday.jpg]
    inputs: { target_dir: . }
    idempotent: true
    expect:
      output: { status: success, moved: 2 }
      tree: [invoices/Invoice-03.pdf, contracts/租房合同.docx, holiday.jpg]

  - name: leaves a file whose place is taken
    files: { invoice.pdf: new, invoices/invoice.pdf: old }
    inputs: { target_dir: . }
    expect:
      output: { skipped: 1 }
      tree: { invoice.pdf: new, invoices/invoice.pdf: old }

  - name: reports a folder that does not exist
    inputs: { target_dir: nowhere }
    expect:
      output: { status: error, errors: [{ reason: not_a_folder }] }

requests:
  # Requests that should rank this skill among the first `top`, and requests that should not.
  top: 3
  finds:
    - use __NAME__ to group my documents by keyword
  misses:
    - 明天会下雪吗
