// The pieces that every page is made of.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Fault } from "./api.js";
import type { Action, Loaded } from "./hooks.js";
import { isChinese, type Text, t, word } from "./texts.js";

type Tone = "good" | "warn" | "bad" | "faint";

const PAGE_SIZE = 50;
const TONES: [RegExp, Tone][] = [
  [/^(ready|clean|applied|added|moved|copied|connected|ran|done|intact|installed|allow-.*)$/, "good"],
  [
    /^(not_ready|suspicious|pending|partial|partly_undone|interrupted|stale|modified|needs_approval|unreachable|warning)$/,
    "warn",
  ],
  [
    /^(critical|malicious|failed|denied|deny|refused|blocked|quarantined|revoked|deleted|trash|trashed|error|destructive)$/,
    "bad",
  ],
];

export function Badge({ id }: { id: string }): JSX.Element {
  return <span class={`badge ${TONES.find(([pattern]) => pattern.test(id))?.[1] ?? "faint"}`}>{word(id)}</span>;
}

export function When({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at}>
      {new Date(at).toLocaleString(isChinese() ? "zh-CN" : undefined, { dateStyle: "short", timeStyle: "medium" })}
    </time>
  );
}

export function Note({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <p class={`note ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  );
}

export function FaultNote({ fault }: { fault: Fault | undefined }): JSX.Element | null {
  return fault ? (
    <Note tone="bad">
      {fault.message} {fault.hint}
    </Note>
  ) : null;
}

interface ButtonProps {
  action: Action;
  label: Text;
  work(): Promise<unknown>;
  kind?: "primary" | "danger";
  disabled?: boolean;
}

export function Button({ action, label, work, kind, disabled = false }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={kind} disabled={action.isBusy || disabled} onClick={action.on(work)}>
      {t(label)}
    </button>
  );
}

export function Check({
  label,
  checked,
  onChange,
}: {
  label: Text;
  checked: boolean;
  onChange(checked: boolean): void;
}): JSX.Element {
  return (
    <label class="row">
      <input type="checkbox" checked={checked} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />
      {t(label)}
    </label>
  );
}

/** What was loaded, or that it is loading, or why it could not be, with a way to try again. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children(data: T): ComponentChildren }): ComponentChildren {
  if (loaded.data !== undefined) return children(loaded.data);
  if (loaded.fault === undefined)
    return (
      <p class="empty" role="status">
        {t("Loading…")}
      </p>
    );
  return (
    <div class="stack">
      <FaultNote fault={loaded.fault} />
      <div>
        <button type="button" onClick={loaded.reload}>
          {t("Try again")}
        </button>
      </div>
    </div>
  );
}

/** Labelled values. Those that are empty are left out. */
export function Facts({ facts }: { facts: [Text, ComponentChildren][] }): JSX.Element {
  return (
    <dl>
      {facts
        .filter(([, value]) => value)
        .flatMap(([label, value]) => [<dt key={label}>{t(label)}</dt>, <dd key={`${label}=`}>{value}</dd>])}
    </dl>
  );
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: [Text, (row: Row) => ComponentChildren][];
  /** Shown where there are no rows. */
  empty?: Text;
}

/** Draws one page of rows at a time, so that its cost does not grow with their number. */
export function Table<Row>({ rows, columns, empty }: TableProps<Row>): JSX.Element | null {
  const [wanted, setPage] = useState(0);
  const pages = Math.ceil(rows.length / PAGE_SIZE);
  const page = Math.min(wanted, pages - 1);
  if (rows.length === 0) return empty ? <p class="empty">{t(empty)}</p> : null;
  const first = page * PAGE_SIZE;
  return (
    <div class="stack">
      <table>
        <thead>
          <tr>
            {columns.map(([label]) => (
              <th key={label} scope="col">
                {t(label)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(first, first + PAGE_SIZE).map((row, index) => (
            <tr key={first + index}>
              {columns.map(([label, cell]) => (
                <td key={label} data-label={t(label)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {pages > 1 && (
        <div class="row">
          <span class="faint grow">{`${first + 1}–${Math.min(rows.length, first + PAGE_SIZE)} / ${rows.length}`}</span>
          <button type="button" disabled={page === 0} onClick={() => setPage(page - 1)}>
            {t("Previous")}
          </button>
          <button type="button" disabled={page === pages - 1} onClick={() => setPage(page + 1)}>
            {t("Next")}
          </button>
        </div>
      )}
    </div>
  );
}
