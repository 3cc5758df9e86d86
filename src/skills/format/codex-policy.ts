import { pickKeys, readBoolean } from "../../core/base/loose-values.js";
import { isRecord } from "../../core/base/records.js";
import { type Diagnostic, warningOf } from "./skill.js";
import { parseYaml } from "./yaml.js";

const KEY = "allow_implicit_invocation";

/** Whether Codex's `agents/openai.yaml` lets a model pick the skill by itself. A setting that can't be read means no. */
export function allowsImplicitInvocation(text: string, diagnostics: Diagnostic[]): boolean {
  if (!/^[^#\n]*allow_implicit_invocation/im.test(text)) return true;
  const reading = parseYaml(text);
  const document = "value" in reading && isRecord(reading.value) ? reading.value : {};
  const { policy } = pickKeys(document, ["policy"]).values;
  const allows = readBoolean(pickKeys(isRecord(policy) ? policy : document, [KEY]).values[KEY]);
  if (allows !== undefined) return allows;
  const cause = "fault" in reading ? reading.fault : "it is not true or false";
  const message = `policy.${KEY} can't be read (${cause}), so it is taken as false.`;
  diagnostics.push(warningOf("invalid_value", message, `Write it like policy: { ${KEY}: true }.`));
  return false;
}
