import type { ComponentChildren, JSX } from "preact";
import type { Message } from "../../src/core/base/message.js";
import type { Fault } from "../api.js";
import type { Loaded } from "../hooks.js";
import { type Text, t, translated, translatedMessage } from "../texts.js";
import type { Tone } from "./values.js";

/** Hints for the console, by error code. They replace the gateway's own hints, which name CLI commands and flags. */
const HINTS: Record<string, Text> = {
  offline: "The gateway can't be reached. If this was an action, check whether it happened once the gateway is back.",
  draft_conflict: "Nothing was changed. Untick those files to apply the others, or discard the draft.",
  draft_changed: "Nothing was changed. Look at the draft again.",
  approval_closed: "The agent can ask again.",
  approval_expired: "The agent can ask again.",
  critical_findings: "Read the findings before you go on.",
  skill_not_found: "Check the name, and which agent is chosen.",
};
const FOR_TERMINALS = /(^|[\s`])--[a-z]|`skillmoat |\?base=/;

export function Note({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`note ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** What the gateway said, without the sentences that only make sense in a terminal. */
export function pageText(text: string, message?: Message): string {
  const sentences = text.split(/(?<=\.) (?=[A-Z`])/);
  const kept = sentences.filter((each) => !FOR_TERMINALS.test(each));
  return kept.length === sentences.length ? translatedMessage(text, message) : kept.map(translated).join(" ");
}

export function faultText({ code, message, hint = "", texts }: Fault): string {
  const ownHint = Object.hasOwn(HINTS, code) ? HINTS[code] : undefined;
  return `${translatedMessage(message, texts?.message)} ${ownHint ? t(ownHint) : pageText(hint, texts?.hint)}`.trim();
}

export function FaultNote({ fault }: { fault: Fault | undefined }): JSX.Element | null {
  return fault ? <Note tone="bad">{faultText(fault)}</Note> : null;
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** Renders the loaded data, a loading note, or the error with a button to try again. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children(data: T): ComponentChildren }): ComponentChildren {
  if (loaded.data !== undefined) return children(loaded.data);
  if (loaded.fault === undefined) return <Empty>{t("Loading…")}</Empty>;
  // The offline banner already explains it, and loading restarts by itself.
  if (loaded.fault.code === "offline") return <Empty>{t("Waiting for the gateway…")}</Empty>;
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
