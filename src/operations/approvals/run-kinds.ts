import { PATH_REQUEST, PLAN_REQUEST } from "../../runs/typed/requests.js";

/** The requests that runs make. */
export const RUN_KINDS = { path: PATH_REQUEST, plan: PLAN_REQUEST };
