import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answer } from "../api.js";
import { Chips } from "../parts/controls.js";
import { Table } from "../parts/table.js";
import { Badge, Literal, relativeTo } from "../parts/values.js";
import { t, word } from "../texts.js";

export type RunFile = Answer<"runs/files">["files"][number];

/** Groups that need attention come first. */
const GROUPS = ["failed", "left", "unknown", "trash", "deleted", "skipped", "move", "copy", "restored", "done"];

/** What will be done to a file, or else what has become of it. */
export function groupOf({ state, op }: RunFile): string {
  return state === "planned" ? op : state;
}

export function countOf(files: readonly RunFile[], group: string): number {
  return files.filter((file) => groupOf(file) === group).length;
}

function pathsCell(file: RunFile, roots: readonly string[]): JSX.Element {
  const { op, source, target, state, reason } = file;
  if (state === "unknown" || reason === "source_missing") return <span class="faint">{t("Not known")}</span>;
  if (op === "trash" && state === "planned") return <span>{t("Skillmoat's trash")}</span>;
  const isInEffect = state === "planned" || state === "done" || state === "left";
  if (op === (isInEffect ? "deleted" : "added")) return <span class="faint">{t("Removed")}</span>;
  return <Literal text={relativeTo(roots, isInEffect ? (target ?? source) : source)} />;
}

export function RunFiles({ files, roots, size = 50 }: { files: RunFile[]; roots: string[]; size?: number }): JSX.Element | null {
  const [wanted, setGroup] = useState("");
  const groups = useMemo(() => {
    const rank = (group: string): number => (GROUPS.includes(group) ? GROUPS.indexOf(group) : GROUPS.length);
    const names = [...new Set(files.map(groupOf))].sort((a, b) => rank(a) - rank(b));
    return new Map(names.map((name) => [name, files.filter((file) => groupOf(file) === name)]));
  }, [files]);
  if (files.length === 0) return null;
  const group = groups.has(wanted) ? wanted : "";
  const options = [...groups].map(([name, some]): [string, string] => [name, `${word(name)} ${some.length}`]);
  const isPlan = files.some(({ state }) => state === "planned");
  return (
    <>
      {groups.size > 1 && (
        <Chips label={t("State")} value={group} options={[["", `${t("All")} ${files.length}`], ...options]} onChange={setGroup} />
      )}
      <Table
        key={group}
        size={size}
        rows={groups.get(group) ?? [...groups.values()].flat()}
        columns={[
          ["File", ({ source }) => <Literal text={relativeTo(roots, source)} />],
          [
            "State",
            (file) => (
              <span>
                <Badge id={groupOf(file)} /> {file.reason && word(file.reason)}
              </span>
            ),
          ],
          [
            isPlan ? "Goes to" : "Where it is now",
            (file) => (isPlan && file.state !== "planned" ? null : pathsCell(file, roots)),
          ],
        ]}
      />
    </>
  );
}
