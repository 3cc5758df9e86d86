import { realPathOf } from "../../core/base/paths.js";
import { packageVersion } from "../../core/config/machine.js";
import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { gatewayInfo } from "./operations.js";

export function showInfo({ machine, agentId }: Context): ResultOf<typeof gatewayInfo> {
  return { version: packageVersion(machine), homeDir: realPathOf(machine.homeDir), agent: agentId };
}
