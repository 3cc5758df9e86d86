/** Carries `login`, `notice`, `offline`, `ready`, and each topic of the gateway's event stream. */
export const news = new EventTarget();

export function announce(topic: string, detail?: unknown): void {
  news.dispatchEvent(new CustomEvent(topic, { detail }));
}
