// A click must never land on a button that has just appeared or slid under the pointer.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

interface Position {
  x: number;
  y: number;
  scrolled: number;
  pageHeight: number;
}

interface Watch {
  position: Position;
  unsettle(): void;
}

/** As long as the usual double click may take. */
const SETTLE_MS = 500;
const TOLERANCE_PX = 4;
const watches = new Map<Element, Watch>();

function positionOf(element: Element): Position {
  const { x, y } = element.getBoundingClientRect();
  return { x, y, scrolled: scrollY, pageHeight: document.documentElement.scrollHeight };
}

/** Movement from the person's own scrolling doesn't count. Scrolling caused by the page getting shorter does. */
function hasMoved(before: Position, now: Position): boolean {
  const wasPushedBack = now.pageHeight < before.pageHeight && now.scrolled < before.scrolled;
  const shift = now.y - before.y + (wasPushedBack ? 0 : now.scrolled - before.scrolled);
  return Math.hypot(now.x - before.x, shift) > TOLERANCE_PX;
}

function measure(): void {
  for (const [element, watch] of watches) {
    const position = positionOf(element);
    if (hasMoved(watch.position, position)) watch.unsettle();
    watch.position = position;
  }
}

export function unsettleAll(): void {
  for (const watch of watches.values()) watch.unsettle();
}

export function watchLayout(): void {
  new MutationObserver(measure).observe(document.body, { childList: true, characterData: true, subtree: true });
  new ResizeObserver(measure).observe(document.body);
  addEventListener("scroll", measure, { passive: true });
  document.addEventListener("visibilitychange", unsettleAll);
}

/** Whether the element's position and `meaning` have stayed the same long enough for the person to have seen them. */
export function useSettled(ref: RefObject<Element | null>, meaning: string): boolean {
  const [settledAs, setSettledAs] = useState<string>();
  useLayoutEffect(() => {
    const element = ref.current;
    if (element === null) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    function unsettle(): void {
      clearTimeout(timer);
      setSettledAs(undefined);
      timer = setTimeout(() => setSettledAs(meaning), SETTLE_MS);
    }
    watches.set(element, { position: positionOf(element), unsettle });
    unsettle();
    return () => {
      clearTimeout(timer);
      watches.delete(element);
    };
  }, [meaning]);
  return settledAs === meaning;
}
