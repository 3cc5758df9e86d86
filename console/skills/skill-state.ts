import type { Answer } from "../api.js";

export type SkillState = Answer<"skills/info"> & Answer<"skills/details">;

export interface SkillProps {
  skill: SkillState;
  reload(): void;
}
