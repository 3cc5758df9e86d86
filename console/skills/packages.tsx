import type { JSX } from "preact";
import { Note } from "../parts/notes.js";
import { Table } from "../parts/table.js";
import { Badge, Literal } from "../parts/values.js";
import { listOf, t } from "../texts.js";

interface Package {
  manager: string;
  name: string;
  version: string;
  role?: "build" | "tool" | undefined;
  isNew?: boolean;
}

export function PackageRisks({ packages }: { packages: Package[] }): JSX.Element {
  const building = packages.filter(({ role }) => role === "build").map(({ name }) => name);
  return (
    <>
      <Note tone="warn">{t("They will run in this skill's commands, with whatever files, keys and hosts those are given.")}</Note>
      {building.length > 0 && (
        <Note tone="warn">{t("These run their own install code, offline: {names}.", { names: listOf(building) })}</Note>
      )}
    </>
  );
}

export function PackageList({ packages }: { packages: Package[] }): JSX.Element {
  const nameOf = ({ name, isNew, role }: Package): JSX.Element => (
    <span>
      <Literal text={name} /> {isNew && <Badge id="new" />}{" "}
      {role === "tool" && <span class="faint">{t("only to build another")}</span>}
    </span>
  );
  return (
    <Table
      size={15}
      rows={packages.toSorted((a, b) => Number(b.isNew ?? false) - Number(a.isNew ?? false))}
      columns={[
        ["Package", nameOf],
        ["Version", ({ version }) => version],
        ["From", ({ manager }) => manager],
      ]}
    />
  );
}
