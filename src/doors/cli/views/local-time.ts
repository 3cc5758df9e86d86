/** As 2026-12-25 09:30:00, in the person's time zone. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** As 2026-12-25 09:30. */
export function shortTime(iso: string): string {
  return localTime(iso).slice(0, 16);
}
