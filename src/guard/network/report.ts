// What a result says of the connections that its command could not make.

export interface BlockedHost {
  host: string;
  /** Null if an approval would not be enough, or the request was denied. */
  approvalId: string | null;
  reason: string;
}

export interface NetworkReport {
  blocked: BlockedHost[];
  /** Why connections to admitted hosts failed. */
  failures: string[];
}

/** What to do about the connections that were not made. */
export function networkAdvice({ blocked, failures }: NetworkReport, hasFailed: boolean): string | undefined {
  const waiting = blocked.filter(({ approvalId }) => approvalId !== null);
  const answers = waiting.map(({ host, approvalId }) => `\`skillmoat approvals resolve ${approvalId} allow-always\` for ${host}`);
  const sentences: string[] = [];
  if (waiting.length > 0 && !hasFailed) sentences.push("It succeeded, so it may not need the hosts that it was kept from.");
  for (const { reason } of blocked) sentences.push(reason);
  if (waiting.length > 0) sentences.push(`The operator can run ${answers.join(", and ")}. Then run the same command again.`);
  if (hasFailed) sentences.push(...failures);
  return sentences.join(" ") || undefined;
}
