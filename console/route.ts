export type Page = "inbox" | "skills" | "install" | "runs" | "sessions" | "nodes" | "audit";

export function linkTo(page: Page, subject?: string): string {
  return `#${new URLSearchParams(subject === undefined ? { page } : { page, subject })}`;
}

export function currentRoute(): { page: string; subject: string | null; loginCode: string | null } {
  const parts = new URLSearchParams(location.hash.slice(1));
  return { page: parts.get("page") ?? "inbox", subject: parts.get("subject"), loginCode: parts.get("login") };
}
