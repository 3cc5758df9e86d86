// Which files may be kept in a skill's private home or layer. Code or instructions there would bypass the scan and the Workshop.

import fs from "node:fs";
import path from "node:path";

export type Area = "home" | "layer";

/** Why an entry is not kept. A `cache`, which its program recreates, is dropped without a notice. */
export type Objection = "cache" | "a link or special file" | "code" | "instructions" | "a program's settings" | "over the limit";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const CODE_ENDINGS = words(`
  sh bash zsh ksh csh fish ps1 psm1 bat cmd command js mjs cjs jsx ts mts cts tsx coffee node wasm py pyw pyi pyx pyz pth ipynb
  egg egg-link whl pkl pickle dill joblib rb gemspec pl pm php phar lua tcl r rdata rprofile jl go rs c h cc cpp hpp cs swift m
  java class jar jsh kt kts scala groovy gradle clj ex exs erl hs el vim awk sed jq mk cmake nix so dylib dll exe o a xba xlb xlc
  bas vbs applescript scpt desktop service env`);
const INSTRUCTION_ENDINGS = words("md mdx mdc markdown mdown mkd prompt prompty");
const CODE_FOLDERS = words("node_modules .node_modules .node_libraries site-packages dist-packages .venv venv .git .hg");
const CACHE_FOLDERS = words("__pycache__ .pytest_cache .mypy_cache .ruff_cache");
/** Programs read these in whatever folder they start in, or in any above it. */
const SETTINGS_FILES =
  /^(package(-lock)?\.json|(ts|js)config.*\.json|deno\.jsonc?|(bunfig|pyproject|uv|cargo|\.?mise.*|rust-toolchain)\.toml|(setup|pyvenv)\.cfg|(tox|pytest|php)\.ini|pip\.conf|(requirements|constraints).*\.txt|(gnu)?makefile|justfile|rakefile|gemfile|dockerfile|go\.(mod|work)|manifest\.ya?ml|opencode\.jsonc?|matplotlibrc|delegates\.xml|rust-toolchain|\.(env\..*|.*-versions?|mcp\.json|claude\.json|git.+|.*rules|yarnrc.*|babelrc.*|eslintrc.*|prettierrc.*))$/;
/** The usual names of start-up files: .bashrc, .zshenv, .profile, .gdbinit, .tmux.conf, .pydistutils.cfg and so on. */
const START_UP_FILES =
  /^\..*(rc|profile|env|environ|login|logout|aliases|init|startup|config|mailcap|emacs|\.(conf|cfg|cnf|ini))$/;
/** Programs that recreate their folder on each run. */
const SELF_MADE = words(`
  libreoffice chromium chromium-headless google-chrome google-chrome-for-testing mozilla pki dbus dconf fontconfig java npm cargo
  rustup mise uv pip matplotlib go go-build node node-gyp ms-playwright deno bun yarn pnpm mesa_shader_cache`);
/** Programs whose settings can name a command, a plugin or a package source. */
const CONFIGURED = words(`
  git gh hg ssh gnupg aws azure gcloud kube docker containers fish zsh bash nushell powershell direnv vim nvim emacs emacs.d tmux
  asdf nvm pyenv rbenv conda mamba pipx pypoetry pdm hatch python ipython jupyter gem bundle composer cpan m2 gradle sbt julia r
  imagemagick magick graphicsmagick pandoc texmf texlive ghostscript gimp inkscape blender ffmpeg mpv yt-dlp youtube-dl curl curlrc
  wget httpie jq ripgrep bat sqlite3 gdb terraform.d ansible rclone systemd autostart environment.d applications mimeapps.list
  claude codex gemini cursor agents opencode vscode`);
/** Where programs keep their folders below the home, after the XDG convention and macOS's. */
const PROGRAM_FOLDER =
  /^(?:\.config\/|\.cache\/|\.local\/(?:share|state)\/|library\/(?:application support|caches)\/|\.|(?=texmf$))([^/]+)$/;
/** A script's first line, and the first bytes of ELF, Mach-O, Java and WebAssembly programs. */
const PROGRAM_HEADERS = /^(?:(?:efbbbf)?2321|7f454c46|c[ef]faedfe|cafebabe|0061736d)/;

export interface StateArea {
  area: Area;
  skillFolder: string;
}

/** Judges an entry by its `/`-separated path below the area. Its parent folders have already passed this check. */
export function objectionToName(name: string, isFolder: boolean, { area, skillFolder }: StateArea): Objection | undefined {
  const folded = name.toLowerCase();
  const base = path.posix.basename(folded);
  const ending = path.posix.extname(`_${base}`).slice(1);
  if (CACHE_FOLDERS.has(base) || ending === "pyc") return "cache";
  if (CODE_FOLDERS.has(base) || /^\.local\/(bin|lib)$/.test(folded)) return "code";
  const program = PROGRAM_FOLDER.exec(folded)?.[1] ?? "";
  if (SELF_MADE.has(program)) return "cache";
  if (CONFIGURED.has(program)) return "a program's settings";
  if (isFolder) return undefined;
  if (CODE_ENDINGS.has(ending) || /\.so(\.\d+)+$/.test(base)) return "code";
  if (INSTRUCTION_ENDINGS.has(ending)) return "instructions";
  if (SETTINGS_FILES.test(base)) return "a program's settings";
  if (START_UP_FILES.test(base) && !isNamedAfter(base, skillFolder)) return "a program's settings";
  return area === "layer" && shadowsShipped(name, skillFolder) ? "code" : undefined;
}

/** A skill `notes` may keep `~/.notes.conf` or `~/.notes_config`, but a skill `bash` may not keep `~/.bashrc`. */
function isNamedAfter(base: string, skillFolder: string): boolean {
  const stem = /^\.(.+)[._-](?:conf|cfg|ini|config)$/.exec(base)?.[1]?.replaceAll("_", "-");
  if (stem === undefined || CONFIGURED.has(stem) || SELF_MADE.has(stem) || stem === "pydistutils") return false;
  return stem === path.basename(skillFolder).toLowerCase().replaceAll("_", "-");
}

/**
 * Whether a file would be loaded instead of a shipped one. Node loads `helper` as code before `helper.js`, and `lib.json` before
 * `lib/`.
 */
function shadowsShipped(name: string, skillFolder: string): boolean {
  const named = path.join(skillFolder, name);
  const shadowed = name.endsWith(".json")
    ? [path.join(named.slice(0, -".json".length), "index.js")]
    : [".js", ".cjs", ".mjs", ".ts", ".json"].map((ending) => named + ending);
  return shadowed.some((file) => fs.existsSync(file));
}

export function isProgram(header: Buffer, mode: number): boolean {
  return (mode & 0o111) !== 0 || PROGRAM_HEADERS.test(header.toString("hex"));
}
