import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { actorText } from "../parts/values.js";
import { linkTo } from "../route.js";
import { t, word } from "../texts.js";
import { isProposal, type Waiting } from "./waiting.js";

const MUTED_KEY = "skillmoat-muted";

function isOn(): boolean {
  return "Notification" in window && Notification.permission === "granted" && localStorage.getItem(MUTED_KEY) === null;
}

/** Says only who is asking and for what kind of thing, since it may show on a locked screen. */
function notify(waiting: Waiting): Notification {
  const who = actorText(isProposal(waiting) ? waiting.actor : waiting.requester);
  const body = `${who} · ${word(isProposal(waiting) ? "proposal" : waiting.kind)}`;
  // The shared tag merges the notifications of several tabs into one.
  const notification = new Notification(t("Something waits for your answer"), { body, tag: waiting.id, icon: "icon.svg" });
  notification.onclick = (): void => {
    location.hash = linkTo("inbox");
    focus();
  };
  return notification;
}

/**
 * Notifies of the newest request that arrives while the page has no focus, and closes the notification once that request is no
 * longer pending.
 */
export function useNotifications(waiting: Waiting[] | undefined): void {
  const known = useRef<Map<string, Notification | undefined>>(undefined);
  useEffect(() => {
    if (waiting === undefined) return;
    const before = known.current;
    const now = new Map(waiting.map(({ id }) => [id, before?.get(id)]));
    known.current = now;
    if (before === undefined) return;
    for (const [id, notification] of before) if (!now.has(id)) notification?.close();
    const newest = waiting.findLast(({ id }) => !before.has(id));
    if (newest === undefined || !isOn() || document.hasFocus()) return;
    try {
      now.set(newest.id, notify(newest));
    } catch (error) {
      // Chrome on Android lets only a service worker notify.
      console.warn(error);
    }
  }, [waiting]);
}

export function NotificationSwitch(): JSX.Element | null {
  const [, redraw] = useState({});
  if (!("Notification" in window) || !isSecureContext) return null;
  if (Notification.permission === "denied")
    return <span class="faint">{t("The browser blocks notifications from this page.")}</span>;
  async function toggle(): Promise<void> {
    if (isOn()) localStorage.setItem(MUTED_KEY, "yes");
    else {
      localStorage.removeItem(MUTED_KEY);
      await Notification.requestPermission();
    }
    redraw({});
  }
  return (
    <button type="button" onClick={toggle}>
      {t(isOn() ? "Stop notifying me" : "Notify me")}
    </button>
  );
}
