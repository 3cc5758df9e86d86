// Single values, as every page shows them.

import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import { inertLine } from "../../src/core/base/inert-text.js";
import { MachineContext } from "../machine.js";
import { linkTo } from "../route.js";
import { isChinese, type Text, t, word } from "../texts.js";

export type Tone = "good" | "warn" | "bad" | "faint";

const TONES: [RegExp, Tone][] = [
  [/^(ready|clean|applied|added|connected|ran|done|intact|installed|granted|allowed|allow-.*)$/, "good"],
  [
    /^(not_ready|suspicious|pending|partial|partly_undone|interrupted|stale|modified|needs_approval|unreachable|warning|left|unknown|new)$/,
    "warn",
  ],
  [/^(critical|malicious|failed|denied|deny|refused|blocked|rejected|quarantined|revoked|deleted|trash|error)$/, "bad"],
];

export function toneOf(id: string): Tone {
  return TONES.find(([pattern]) => pattern.test(id))?.[1] ?? "faint";
}

export function Badge({ id }: { id: string }): JSX.Element {
  return <span class={`badge ${toneOf(id)}`}>{word(id)}</span>;
}

export function When({ at }: { at: string }): JSX.Element {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const style = isToday ? ({ timeStyle: "medium" } as const) : ({ dateStyle: "medium", timeStyle: "short" } as const);
  return <time dateTime={at}>{date.toLocaleString(isChinese() ? "zh-CN" : "en", style)}</time>;
}

/** A name, host or command that someone else chose. Line breaks in it are shown as escapes. */
export function Literal({ text }: { text: unknown }): JSX.Element {
  return <code>{inertLine(String(text ?? ""))}</code>;
}

export function Paths({ paths }: { paths: readonly string[] }): JSX.Element {
  const { homeDir } = useContext(MachineContext);
  const short = (path: string): string => (homeDir && path.startsWith(`${homeDir}/`) ? `~${path.slice(homeDir.length)}` : path);
  return <Literal text={paths.map(short).join(", ")} />;
}

/** A run's file, relative to the run's folder if it has only one. */
export function relativeTo(roots: readonly string[], file: string): string {
  const base = `${roots[0]}/`;
  return roots.length === 1 && file.startsWith(base) ? file.slice(base.length) : file;
}

export function SkillLink({ name, agent }: { name: string; agent?: string | undefined }): JSX.Element {
  const { defaultAgent } = useContext(MachineContext);
  const forAgent = agent === undefined ? {} : { agent: agent === defaultAgent ? undefined : agent };
  return <a href={linkTo("skills", name, forAgent)}>{inertLine(name)}</a>;
}

/** `operator`, `agent:ID` or `node:ID`, in words. */
export function actorText(actor: string): string {
  if (actor === "operator") return t("You");
  return actor.startsWith("agent:") ? t("Agent {agent}", { agent: actor.slice("agent:".length) }) : actor;
}

/** Labelled values. Those that are empty are left out. */
export function Facts({ facts }: { facts: [Text, ComponentChildren][] }): JSX.Element {
  const given = facts.filter(([, value]) => value);
  return <dl>{given.flatMap(([label, value]) => [<dt key={label}>{t(label)}</dt>, <dd key={`${label}=`}>{value}</dd>])}</dl>;
}
