import { FORMAT_1 } from "./migrations/001.js";
import { FORMAT_2 } from "./migrations/002.js";
import { FORMAT_3 } from "./migrations/003.js";

/** Entry N takes a database from format N to N + 1. A released entry never changes: append a new one. */
export const MIGRATIONS: readonly string[] = [FORMAT_1, FORMAT_2, FORMAT_3];
