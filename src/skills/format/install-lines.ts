import { type Manager, packageNameOf } from "./package-specs.js";

export interface InstallLine {
  manager: Manager;
  /** Only plain name-and-version specs. */
  specs: string[];
}

const INSTALL_LINE =
  /\b(?:(pip[\d.]*|pipx|uv tool) +install|(uv|poetry) +add|(?:npm|pnpm|bun|yarn(?: global)?) +(?:install|i|add|ci))(?![\w-])([^\n`;&|#)]{0,1000})/g;
const OPTIONS_WITH_VALUE =
  /^(?:-[rceitf]|--(?:requirement|constraint|editable|target|prefix|registry|python|find-links|(?:extra-)?index(?:-url)?))$/;

/** The commands in some shell text or instructions that install Python or Node packages. */
export function installLinesIn(text: string): InstallLine[] {
  return [...text.replace(/\\\r?\n/g, " ").matchAll(INSTALL_LINE)].map(([, pip, uv, rest = ""]) => {
    const manager = pip || uv ? "pip" : "npm";
    const [beforeRedirection = ""] = rest.split(/\s\d?[<>]/);
    const words = beforeRedirection.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const operands = words.filter((_word, index) => !OPTIONS_WITH_VALUE.test(words[index - 1] ?? ""));
    const specs = operands.map((word) => word.replace(/^["']|["']$/g, ""));
    return { manager, specs: specs.filter((spec) => packageNameOf(manager, spec) !== undefined) };
  });
}
