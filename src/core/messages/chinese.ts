// The Chinese that every front door shares. The console bundles it. `node scripts/check-messages.mjs` lists what is missing.
import type { Catalog } from "../base/message.js";
import { APPROVALS } from "./chinese/approvals.js";
import { FORMS } from "./chinese/forms.js";
import { GENERAL } from "./chinese/general.js";
import { INSTALL } from "./chinese/install.js";
import { RUNS } from "./chinese/runs.js";
import { SCAN } from "./chinese/scan.js";
import { SKILLS } from "./chinese/skills.js";
import { WORDS } from "./chinese/words.js";

export const CHINESE: Catalog = { ...GENERAL, ...WORDS, ...APPROVALS, ...FORMS, ...RUNS, ...SKILLS, ...SCAN, ...INSTALL };
