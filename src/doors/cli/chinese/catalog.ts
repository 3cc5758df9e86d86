import type { Catalog } from "../../../core/base/message.js";
import { CHINESE } from "../../../core/messages/chinese.js";
import { AGENT_HOST_NOTES } from "./agent-hosts.js";
import { DOCTOR } from "./doctor.js";
import { HELP } from "./help.js";
import { HINTS } from "./hints.js";
import { SCREENS } from "./screens.js";
import { SERVICES } from "./services.js";
import { WRAP } from "./wrap.js";

export const TERMINAL_CHINESE: Catalog = {
  ...CHINESE,
  ...DOCTOR,
  ...SERVICES,
  ...HELP,
  ...HINTS,
  ...AGENT_HOST_NOTES,
  ...SCREENS,
  ...WRAP,
};
