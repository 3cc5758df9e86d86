import { randomBytes } from "node:crypto";

/** An unguessable id that is short enough to type, such as `run_3fa85f645717`. */
export function newId(prefix: string): string {
  return `${prefix}_${randomSuffix()}`;
}

export function randomSuffix(): string {
  return randomBytes(6).toString("hex");
}
