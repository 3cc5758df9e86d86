import { describe, expect, it } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { skillMd } from "../support/world.js";
import { draftWorld } from "./world.js";

const SKILL = "home/.skillmoat/skills/demo";

describe.skipIf(!hasBubblewrap).each(["auto", "copy"])("a skill's command, by the method %s,", (method) => {
  const more = { [`${SKILL}/SKILL.md`]: skillMd("demo"), [`${SKILL}/scripts/make.sh`]: 'echo x >"$1"' };
  const newWorld = () => draftWorld({}, { config: { drafts: { method } }, more });

  it.each([[["--skill", "demo"]], [[]]])("is told the full path of a shipped script, with %j", (flags) => {
    const world = newWorld();
    expect(world.try("bash scripts/make.sh a.docx", ...flags).hint).toContain(`full path, "${world.at(SKILL)}/scripts/make.sh"`);
  });

  it("is told of a document that it left beside the skill or in its home, once", () => {
    const world = newWorld();
    const hint = (script) => world.try(`cd ${world.at(SKILL)} && ${script}`, "--skill", "demo").hint;
    expect(hint("sh scripts/make.sh out.docx")).toContain(`"${world.at(SKILL)}/out.docx" is private to the sandbox`);
    expect(hint("sh scripts/make.sh ~/table.csv")).toContain(`"${world.home}/table.csv" is private to the sandbox`);
    expect(hint("cp out.docx ~/p/")).not.toContain("private");
  });
});
