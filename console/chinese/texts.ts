import { COMMON } from "./common.js";
import { INBOX } from "./inbox.js";
import { PAGES } from "./pages.js";
import { RUNS } from "./runs.js";
import { SKILLS } from "./skills.js";

export const CHINESE = { ...COMMON, ...INBOX, ...RUNS, ...SKILLS, ...PAGES };
