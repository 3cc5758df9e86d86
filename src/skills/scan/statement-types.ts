import type { Source } from "./source.js";

export interface Scope {
  parent?: Routine;
  /** What the function declares. */
  names: Set<string>;
  /** The name that the code calls it by. */
  alias?: string | undefined;
  isMethod?: boolean;
}

export interface Routine {
  name: string;
  parameters: string[];
  /** Known only in bundled code. */
  scope?: Scope;
}

export interface Statement {
  source: Source;
  line: number;
  text: string;
  /** The function that the statement opens, or else the innermost named function that contains it. */
  routine: Routine | undefined;
  /** In bundled code, the functions that it passes to a call. */
  callbacks?: Routine[];
}
