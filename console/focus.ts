import { unsettleAll } from "./parts/settled.js";

/** When the focused element disappears, as a button does after it acts, moves the focus to the card or section that held it. */
export function keepFocusNearby(): void {
  let path: EventTarget[] = [];
  document.addEventListener("focusin", (event) => {
    path = event.composedPath();
  });
  const observer = new MutationObserver(() => {
    const [focused, ...holders] = path.filter((target) => target instanceof HTMLElement);
    if (focused === undefined || focused.isConnected || document.activeElement !== document.body) return;
    const holder = holders.find((each) => each.isConnected && each.hasAttribute("tabindex"));
    holder?.focus({ preventScroll: true });
    // An action's outcome is shown at the top of its card, which may be out of view.
    const hasActed = focused.hasAttribute("aria-disabled");
    if (hasActed && holder !== undefined && holder.getBoundingClientRect().top < 0) {
      holder.scrollIntoView();
      unsettleAll();
    }
  });
  observer.observe(document.body, { childList: true, subtree: true });
}
