/** When the focused element goes, as a button does once it has acted, the focus passes to the card or section that held it. */
export function keepFocusNearby(): void {
  let path: EventTarget[] = [];
  document.addEventListener("focusin", (event) => {
    path = event.composedPath();
  });
  const observer = new MutationObserver(() => {
    const [focused, ...holders] = path.filter((target) => target instanceof HTMLElement);
    if (focused === undefined || focused.isConnected || document.activeElement !== document.body) return;
    holders.find((holder) => holder.isConnected && holder.hasAttribute("tabindex"))?.focus({ preventScroll: true });
  });
  observer.observe(document.body, { childList: true, subtree: true });
}
