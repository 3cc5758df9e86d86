// The Chinese that every front door shares. The console bundles it. `node scripts/check-messages.mjs` lists what is missing.

import type { Catalog } from "../base/message.js";
import { APPROVALS } from "./chinese/approvals.js";
import { CONFIG } from "./chinese/config.js";
import { FORMS } from "./chinese/forms.js";
import { GATEWAY } from "./chinese/gateway.js";
import { GENERAL } from "./chinese/general.js";
import { INSTALL } from "./chinese/install.js";
import { KUBERNETES } from "./chinese/kubernetes.js";
import { LOADING } from "./chinese/loading.js";
import { NETWORK } from "./chinese/network.js";
import { OUTCOMES } from "./chinese/outcomes.js";
import { PACKAGES } from "./chinese/packages.js";
import { PLATFORMS } from "./chinese/platforms.js";
import { REPORTS } from "./chinese/reports.js";
import { RUNS } from "./chinese/runs.js";
import { SANDBOX } from "./chinese/sandbox.js";
import { SCAN } from "./chinese/scan.js";
import { SKILLS } from "./chinese/skills.js";
import { SOURCES } from "./chinese/sources.js";
import { WORDS } from "./chinese/words.js";

export const CHINESE: Catalog = {
  ...CONFIG,
  ...GATEWAY,
  ...KUBERNETES,
  ...LOADING,
  ...NETWORK,
  ...OUTCOMES,
  ...PACKAGES,
  ...PLATFORMS,
  ...REPORTS,
  ...SANDBOX,
  ...SOURCES,
  ...GENERAL,
  ...WORDS,
  ...APPROVALS,
  ...FORMS,
  ...RUNS,
  ...SKILLS,
  ...SCAN,
  ...INSTALL,
};
