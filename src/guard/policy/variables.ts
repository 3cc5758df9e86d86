import { changesHowProgramsLoad } from "../../core/base/variable-names.js";
import type { Assignment, SystemView } from "./analysis.js";

/** Variables that steer the shell itself. Bash also evaluates what is assigned to its numeric ones. */
const SHELL_VARIABLES =
  /^(BASH.*|PATH|CDPATH|FPATH|IFS|ENV|HOME|PWD|OLDPWD|SHELL.*|PS\d|PROMPT_.*|.*IGNORE|GLOBSORT|HIST.*|MAIL.*|OPT(IND|ERR)|S?RANDOM|SECONDS|LINENO|TMOUT|TMPDIR|POSIXLY_CORRECT|FUNCNEST|TEXTDOMAIN.*|LANG|LC_.*|E?UID|PPID)$/;
const HARMLESS = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|CI|NODE_ENV|PYTHONUNBUFFERED)$/;
const STEERING_WORD =
  /^(PYTHON|LESS)|PATH|HOME|DIR|FILE|CONF|OPT|FLAGS|PROXY|PAGER|EDITOR|VISUAL|BROWSER|SHELL|COMMAND|CMD|EXEC|PRELOAD|HOST|URL|RC$/;

/**
 * Whether an assignment could change which code runs. No list of names is complete, so a variable that programs will
 * see must also hold a plain word: not a path, an option, a command line or the name of a program or file.
 */
export function steersPrograms({ name, value, exported, cwds }: Assignment, systemView: SystemView): boolean {
  // Multi-byte locales such as GBK change how the shell splits the text that follows.
  if (/^(LANG|LC_)/.test(name)) return !/^(C|POSIX|[\w]+\.utf-?8)$/i.test(value ?? "?");
  if (HARMLESS.test(name)) return !/^([\w+-]+(\/[\w+-]+)*)?$/.test(value ?? "?");
  if (SHELL_VARIABLES.test(name)) return true;
  if (!exported && systemView.env[name] === undefined) return false;
  if (changesHowProgramsLoad(name) || STEERING_WORD.test(name.toUpperCase()) || !/^\w+$/.test(name)) return true;
  if (value === undefined || !/^([\p{L}\p{N}_][\p{L}\p{N}_.,-]*)?$/u.test(value)) return true;
  if (/^(|true|false|yes|test)$/.test(value)) return false;
  return (
    systemView.locate(value, undefined) !== undefined || cwds.some((cwd) => cwd === undefined || systemView.resolve(value, cwd))
  );
}
