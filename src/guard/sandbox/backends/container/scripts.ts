import { shellQuote } from "../../../../core/base/inert-text.js";
import { PRINT_END_MARKER } from "../unread-input.js";

/*
 * Killing `docker exec` leaves its command running, so this script kills the command from inside the container. It uses only
 * shell builtins: an image may have no `ps`, and a command that reached the process limit leaves no room to start one.
 *
 * Each exec is a session leader with parent 0. The script spares the container's own session and the sessions of other runs,
 * which it recognises by the run id on their command line. A process has no command line while it starts or exits, so such a
 * process is spared for now and checked again in the next round.
 */
export const SWEEP = `
load() { read -r line </proc/$1/stat || return; set -- \${line##*) }; state=$1 parent=$2 session=$4; }
foreign() {
  load "$1" && [ "$parent" = 0 ] && [ "$state" != Z ] || return
  line=; read -r line </proc/$1/cmdline
  case $line in *$run*) return 1;; "") clean=;; esac
}
spared() {
  load "$1" || return 0
  if [ "$1" = $$ ] || [ "$session" = 1 ] || [ "$state" = Z ] || foreign "$session"; then return 0; fi
  pid=$1
  while [ "$pid" -gt 1 ]; do foreign "$pid" && return; load "$pid" || break; pid=$parent; done
  return 1
}
sweep() {
  round=0
  while [ $((round += 1)) -le 200 ]; do
    clean=yes
    for entry in /proc/[0-9]*; do spared "\${entry#/proc/}" || { kill -9 "\${entry#/proc/}"; clean=; }; done
    [ "$clean" ] && return
  done
  return 1
}`;

/**
 * The name of a variable that carries one `NAME=value` into the container. Passed under its real name, the variable could also
 * affect the `docker` or `podman` client on this machine.
 */
export function carrierName(index: number): string {
  return `SKILLMOAT_CARRIER_${index}`;
}

/** Tells skillmoat to close the input, and discards what is left of it. The slow loop is for an image without `cat`. */
const DRAIN_INPUT = `${PRINT_END_MARKER}; cat >/dev/null 2>&1 || while read -r line; do :; done; `;

/** Runs "$@" with the carried variables, then ends whatever it left behind. */
export function commandScript(
  runId: string,
  variableCount: number,
  programDirs: readonly string[],
  drainsInput: boolean,
): string {
  const carriers = Array.from({ length: variableCount }, (_, index) => carrierName(index));
  const unpack = carriers.map((name) => `export "$${name}"; unset ${name}; `).join("");
  const prepend = programDirs.length > 0 ? `export PATH=${shellQuote(programDirs.join(":"))}:"$PATH"; ` : "";
  const drain = drainsInput ? DRAIN_INPUT : "";
  return `run=${runId}${SWEEP}\n(${unpack}${prepend}exec "$@"); code=$?; sweep 2>/dev/null; ${drain}exit $code`;
}

/** Ends a run from outside it. Fails if something survives. */
export function stopScript(runId: string): string {
  // The run's own shell also sweeps once its command is dead. The empty quotes keep the run id off this shell's command line, so
  // that the other sweep spares this shell.
  const splitId = `${runId.slice(0, 1)}''${runId.slice(1)}`;
  return `run=${splitId}${SWEEP}\nsweep 2>/dev/null`;
}

/** Prints the name of each program on PATH. */
export const LIST_PROGRAMS = `IFS=:; for folder in $PATH; do for file in "$folder"/*; do
  if [ -f "$file" ] && [ -x "$file" ]; then echo "\${file##*/}"; fi; done; done`;
