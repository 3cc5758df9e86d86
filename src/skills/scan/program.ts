import { constantOf, type Definitions, definitionsIn } from "./destinations.js";
import { keyOf } from "./scopes.js";
import type { Source } from "./source.js";
import type { Statement } from "./statement-types.js";
import { statementsOf } from "./statements.js";

/**
 * A file's statements, rewritten for rules that see one statement at a time: a storage key held in a variable is inlined, and
 * `x.write(` on a connection becomes `request.write(`.
 */
export interface Program {
  statements: Statement[];
  definitions(): Definitions;
}

const CONNECTS = /\b(\w{1,80}) ?= ?(?:await )?[\w.()"'`:]{1,80}\.(?:request|connect|createConnection)\(/;
const WRITES = /\b(\w{1,80})(\.(?:write|end)\()/g;
const READS_KEY = /\.getItem\((k|key|name)\)/g;

export function programOf(source: Source): Program {
  const statements = statementsOf(source);
  let known: Definitions | undefined;
  function definitions(): Definitions {
    known ??= definitionsIn(statements);
    return known;
  }
  // A look-up by a variable could be for any key, unless the file shows the variable's value.
  function withKeyShown(call: string, name: string): string {
    const key = constantOf(name, definitions());
    return key === undefined ? call : `.getItem("${key}")`;
  }
  const connections = new Set<string>();
  for (const statement of statements) {
    const variable = (name: string): string => keyOf(source.path, statement.routine, name);
    const connection = CONNECTS.exec(statement.text)?.[1];
    if (connection !== undefined) connections.add(variable(connection));
    statement.text = statement.text
      .replace(READS_KEY, withKeyShown)
      .replace(WRITES, (call, name: string, method: string) => (connections.has(variable(name)) ? `request${method}` : call));
  }
  return { statements, definitions };
}
