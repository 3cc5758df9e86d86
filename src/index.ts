export { SkillmoatError } from "./base/errors.js";
