import { errnoOf, messageOf } from "../../../src/core/base/errors.js";
import { readNames } from "../../../src/core/base/loose-values.js";
import { readText } from "../../../src/core/base/read-file.js";
import { isRecord } from "../../../src/core/base/records.js";
import { parseYaml } from "../../../src/skills/format/yaml.js";
import { Stop } from "./stop.js";

/** From a lower-case extension, such as "pdf" or "tar.gz", to its folder. */
export type Rules = Map<string, string>;

const MAX_RULES_BYTES = 256_000;
const FALLBACK_CATEGORY = "others";

export function readRules(file: string): Rules {
  const stop = (complaint: string): Stop => new Stop("invalid_rules", file, `${file}: ${complaint}`);
  let text: string;
  try {
    text = readText(file, MAX_RULES_BYTES);
  } catch (error) {
    throw stop(errnoOf(error) === "ENOENT" ? "there is no such file. Check rules_file." : messageOf(error));
  }
  const reading = parseYaml(text);
  if ("fault" in reading) throw stop(`line ${reading.line}: ${reading.fault}.`);
  if (!isRecord(reading.value)) throw stop("it has no rules. Write one line for each folder, like images: [jpg, png].");
  const rules: Rules = new Map();

  function add(group: Record<string, unknown>, prefix: string): void {
    for (const [name, value] of Object.entries(group)) {
      const category =
        prefix +
        name
          .trim()
          .replaceAll("\\", "/")
          .replace(/(?<=.)\/+$/, "");
      if (category === "" || /^([/~]|[A-Za-z]:)|(^|\/)\.\.(\/|$)|[\0\n]/.test(category)) {
        throw stop(`"${category}" is not a folder inside the one being tidied.`);
      }
      if (isRecord(value)) add(value, `${category}/`);
      else for (const extension of extensionsOf(value, category)) assign(extension, category);
    }
  }

  function extensionsOf(value: unknown, category: string): string[] {
    const words = readNames(value)?.flatMap((names) => names.split(/[\s;；]+/));
    const extensions = words?.filter(Boolean).map((word) =>
      word
        .normalize("NFKC")
        .replace(/^\*?\./, "")
        .toLowerCase(),
    );
    if (extensions?.every((extension) => /^[\w+~][\w.+~-]*$/.test(extension))) return extensions;
    throw stop(`${category} needs a list of extensions, like [jpg, png].`);
  }

  function assign(extension: string, category: string): void {
    const earlier = rules.get(extension) ?? category;
    if (earlier !== category) throw stop(`${extension} is under both ${earlier} and ${category}. Keep one.`);
    rules.set(extension, category);
  }

  add(isRecord(reading.value.categories) ? reading.value.categories : reading.value, "");
  return rules;
}

/** The longest listed extension wins, so "tar.gz" can differ from "gz". */
export function categoryOf(name: string, rules: Rules): string {
  const folded = name.toLowerCase();
  for (let dot = folded.indexOf("."); dot >= 0; dot = folded.indexOf(".", dot + 1)) {
    const category = rules.get(folded.slice(dot + 1));
    if (category !== undefined) return category;
  }
  return FALLBACK_CATEGORY;
}
