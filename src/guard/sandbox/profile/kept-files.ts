import fs from "node:fs";
import path from "node:path";
import { writeAtomically } from "../../../core/base/atomic-write.js";
import { sha256 } from "../../../core/base/digest.js";
import { statIfReachable } from "./path-rules.js";
import type { BackendMachine } from "./profile.js";

/** The real path of a cached file with this content. Opening a file is much quicker than passing a pipe. Not for secrets. */
export function keptFile(machine: BackendMachine, content: string | Buffer, ending = ""): string {
  const file = path.join(machine.sandboxesDir, ".files", sha256(content) + ending);
  // World-readable, since a container may run as another user. The folder around it keeps the machine's other users out.
  if (statIfReachable(file)?.size !== Buffer.byteLength(content)) writeAtomically(file, content, { mode: 0o644 });
  return fs.realpathSync.native(file);
}
