import type { JSX } from "preact";
import { findingMessage } from "../../src/skills/scan/rules.js";
import type { Answer } from "../api.js";
import { messageText, t, translated } from "../texts.js";
import { Note } from "./notes.js";
import { ShowMore } from "./table.js";
import { Badge, Facts, Literal } from "./values.js";

type Finding = Answer<"workshop/inspect">["findings"][number] & { waived?: boolean | undefined };

const SEVERITIES = ["critical", "suspicious", "info"];

function FindingList({ findings }: { findings: Finding[] }): JSX.Element {
  const gravestFirst = findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return (
    <ShowMore items={gravestFirst} first={5} step={50}>
      {({ rule, severity, waived, message, file, line, evidence }, index) => (
        <div key={index} class="item">
          <p>
            <Badge id={waived ? "waived" : severity} /> {messageText(findingMessage({ rule, message }))}
          </p>
          <p class="faint">
            <Literal text={`${file}:${line}  ${evidence}`} />
          </p>
        </div>
      )}
    </ShowMore>
  );
}

/** Informational findings, such as one per font, are collapsed, so that they don't bury a real finding or the button. */
export function Findings({ findings }: { findings: Finding[] }): JSX.Element {
  const notes = findings.filter(({ severity }) => severity === "info");
  return (
    <>
      <FindingList findings={findings.filter(({ severity }) => severity !== "info")} />
      {notes.length > 0 && (
        <details>
          <summary class="faint">{t("{n|note|notes} with no bearing on the verdict", { n: notes.length })}</summary>
          <FindingList findings={notes} />
        </details>
      )}
    </>
  );
}

export function VerdictNote({ verdict }: { verdict: string | undefined }): JSX.Element | null {
  if (verdict === "critical") return <Note tone="bad">{t("The scan found something critical. Read the findings first.")}</Note>;
  return verdict === "suspicious" ? (
    <Note tone="warn">{t("The scan found something suspicious. Read the findings first.")}</Note>
  ) : null;
}

function status(id: string | null | undefined, detail?: string | null): JSX.Element | undefined {
  if (!id) return undefined;
  return (
    <p>
      <Badge id={id} /> {detail && translated(detail)}
    </p>
  );
}

export function ScanResults({ scans }: { scans: Answer<"skills/verify">["scans"] }): JSX.Element {
  const { local, registry, virusTotal, model } = scans;
  return (
    <>
      <Facts
        facts={[
          ["Our scan", status(local?.verdict)],
          ["Registry", status(registry?.status, registry?.summary)],
          ["ClawScan", status(registry?.clawScan)],
          ["VirusTotal", virusTotal?.map((each) => status(each.status, each.file)) ?? status(registry?.virusTotal)],
          ["Model review", status(model?.status, model?.detail)],
        ]}
      />
      <Findings findings={local?.findings ?? []} />
    </>
  );
}
