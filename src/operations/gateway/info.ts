import { realPathOf } from "../../core/base/paths.js";
import { packageVersion } from "../../core/config/host.js";
import type { Context } from "../../core/context/context.js";
import type { ResultOf } from "../operation.js";
import type { gatewayInfo } from "./operations.js";

export function showInfo({ host, agentId }: Context): ResultOf<typeof gatewayInfo> {
  return { version: packageVersion(host), homeDir: realPathOf(host.homeDir), agent: agentId };
}
