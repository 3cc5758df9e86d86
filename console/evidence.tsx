// What a person reads before agreeing: files from and to, diffs, findings and scans.
import type { JSX } from "preact";
import { inertLine } from "../src/core/base/inert-text.js";
import type { Answer } from "./api.js";
import { Badge, Facts, Table } from "./parts.js";
import { word } from "./texts.js";

type Item = Record<string, unknown>;
type Scans = Answer<"skills/verify">["scans"];

const DIFF_TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "faint" };

/** A path or command. A line break in it is shown, not obeyed. */
export function Literal({ text }: { text: unknown }): JSX.Element {
  return <code>{inertLine(String(text ?? ""))}</code>;
}

/** A result's files, relative to its one path input where it has just one. */
export function PlanFiles({ result, paths }: { result: Item | null; paths: string[] }): JSX.Element | null {
  const items = (Array.isArray(result?.items) ? (result.items as Item[]) : []).filter((item) => typeof item?.source === "string");
  const base = `${paths[0]}/`;
  const short = (file: unknown): unknown =>
    paths.length === 1 && typeof file === "string" && file.startsWith(base) ? file.slice(base.length) : file;
  const isLeft = ({ action }: Item): boolean => action === "skipped" || action === "failed";
  const weight = (item: Item): number => (item.op === "trash" ? 0 : item.action === "skipped" ? 2 : 1);
  return (
    <Table
      rows={items.toSorted((a, b) => weight(a) - weight(b))}
      columns={[
        ["Action", (item) => <Badge id={String(item.action === "planned" ? (item.op ?? "move") : (item.action ?? ""))} />],
        ["From", (item) => <Literal text={short(item.source)} />],
        [
          "To",
          (item) =>
            isLeft(item) ? <span class="faint">{word(String(item.reason ?? ""))}</span> : <Literal text={short(item.target)} />,
        ],
      ]}
    />
  );
}

export function Diff({ text }: { text: string }): JSX.Element {
  return (
    <pre>
      {text
        .trimEnd()
        .split("\n")
        .map((line, index) => (
          <span key={index} class={`diff-line ${DIFF_TONES[line[0] ?? ""] ?? ""}`}>
            {line}
          </span>
        ))}
    </pre>
  );
}

export function Findings({ findings }: { findings: Answer<"workshop/inspect">["findings"] }): JSX.Element | null {
  return (
    <Table
      rows={findings}
      columns={[
        ["Severity", ({ severity }) => <Badge id={severity} />],
        ["Place", ({ file, line }) => <Literal text={`${file}:${line}`} />],
        [
          "Finding",
          ({ message, evidence }) => (
            <span>
              {message} <Literal text={evidence} />
            </span>
          ),
        ],
      ]}
    />
  );
}

export function ScanResults({ scans: { local, registry, virusTotal, model } }: { scans: Scans }): JSX.Element {
  const status = (id: string | null | undefined, detail?: string | null): JSX.Element | undefined =>
    id ? (
      <span>
        <Badge id={id} /> {detail}
      </span>
    ) : undefined;
  return (
    <div class="stack">
      <Facts
        facts={[
          ["Registry", status(registry?.status, registry?.summary)],
          ["ClawScan", status(registry?.clawScan)],
          ["VirusTotal", virusTotal?.map((each) => status(each.status, each.file)) ?? status(registry?.virusTotal)],
          ["Model review", status(model?.status, model?.detail)],
          ["Our scan", status(local?.verdict)],
        ]}
      />
      <Findings findings={local?.findings ?? []} />
    </div>
  );
}
