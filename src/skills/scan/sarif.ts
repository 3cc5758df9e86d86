import { type Finding, RULES, RULES_VERSION, type Severity } from "./rules.js";

const LEVELS: Record<Severity, string> = { info: "note", suspicious: "warning", critical: "error" };

/** A SARIF 2.1.0 log. `uriOf` gives the address of a skill's file. */
export function toSarif<Skill extends { findings: (Omit<Finding, "rule"> & { rule: string; waived?: boolean | undefined })[] }>(
  skills: readonly Skill[],
  uriOf: (skill: Skill, file: string) => string,
): object {
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const results = skills.flatMap((skill) =>
    skill.findings.map(({ rule, severity, file, line, evidence, message, waived }) => {
      const physicalLocation = {
        artifactLocation: { uri: uriOf(skill, file) },
        region: { startLine: line, snippet: { text: evidence } },
      };
      const result = { ruleId: rule, level: LEVELS[severity], message: { text: message }, locations: [{ physicalLocation }] };
      return waived ? { ...result, suppressions: [{ kind: "external" }] } : result;
    }),
  );
  return {
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "skillmoat", properties: { rulesVersion: RULES_VERSION }, rules } }, results }],
  };
}
