// Long lists. Each draws a part at a time, so that its cost does not grow with its length.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { changeRoute, currentPageNumber } from "../route.js";
import { type Text, t } from "../texts.js";

export const PAGE_SIZE = 50;

interface PagerProps {
  /** Counted from 0. */
  page: number;
  total: number;
  size?: number;
  onChange(page: number): void;
}

function Pager({ page, total, size = PAGE_SIZE, onChange }: PagerProps): JSX.Element | null {
  if (total <= size && page === 0) return null;
  const step = (label: Text, to: number): JSX.Element => {
    const isOff = to < 0 || (to > page && to * size >= total);
    return (
      <button type="button" aria-disabled={isOff} data-off={isOff || undefined} onClick={() => isOff || onChange(to)}>
        {t(label)}
      </button>
    );
  };
  const range = { first: Math.min(total, page * size + 1), last: Math.min(total, (page + 1) * size), total };
  return (
    <div class="row">
      <span class="faint grow">{t("{first}–{last} of {total}", range)}</span>
      {step("Previous", page - 1)}
      {step("Next", page + 1)}
    </div>
  );
}

/** A pager that keeps its page number in the URL. */
export function RoutePager({ total }: { total: number }): JSX.Element {
  function turn(page: number): void {
    changeRoute({ p: page === 0 ? undefined : `${page + 1}` });
    scrollTo(0, 0);
  }
  return <Pager page={currentPageNumber()} total={total} onChange={turn} />;
}

export function currentPageOf<Row>(rows: readonly Row[]): Row[] {
  const first = currentPageNumber() * PAGE_SIZE;
  return rows.slice(first, first + PAGE_SIZE);
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: [Text, (row: Row) => ComponentChildren][];
  size?: number;
}

export function Table<Row>({ rows, columns, size = PAGE_SIZE }: TableProps<Row>): JSX.Element | null {
  const [wanted, setPage] = useState(0);
  if (rows.length === 0) return null;
  const page = Math.min(wanted, Math.ceil(rows.length / size) - 1);
  const first = page * size;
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
          {rows.slice(first, first + size).map((row, index) => (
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
      <Pager page={page} total={rows.length} size={size} onChange={setPage} />
    </div>
  );
}

interface ShowMoreProps<Item> {
  items: readonly Item[];
  /** How many are shown at first, and how many each click adds. */
  first: number;
  step?: number;
  children(item: Item, index: number): ComponentChildren;
}

/** The first items of a list, and a button that says how many more there are. */
export function ShowMore<Item>({ items, first, step = first, children }: ShowMoreProps<Item>): JSX.Element {
  const [count, setCount] = useState(first);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <button type="button" class="more" onClick={() => setCount(count + step)}>
          {t("Show more ({n} left)", { n: items.length - count })}
        </button>
      )}
    </>
  );
}
