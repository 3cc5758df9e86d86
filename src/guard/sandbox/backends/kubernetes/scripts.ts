// The shell scripts that run in a pod. They need no more than BusyBox has.

import { shellQuote } from "../../../../core/base/inert-text.js";
import { SWEEP } from "../container/scripts.js";
import { PRINT_END_MARKER } from "../unread-input.js";

/** Where the `files` container sees the pod's storage. */
export const STORAGE = "/storage";
/** A folder of marker files that the `files` container writes. The sandbox can only read it. */
export const CONTROL = "/.skillmoat";
/** The file server's exit code in a pod that has been idle for too long. */
export const POD_IS_CLOSING = 75;
const TICK_SECONDS = 2;

/** Reads `$size` bytes of input and runs them as shell text. It uses `dd` because other tools may read past those bytes. */
const READ_SCRIPT = 'eval "$(dd bs="$size" count=1 iflag=fullblock 2>/dev/null)"';

/** Creates every mount point as the pod's user. The container runtime would create missing ones as root. */
export function prepareStorage(folders: readonly string[], files: readonly string[]): string {
  const lines = ["set -e", `cd ${STORAGE}`, `: >${CONTROL}/alive`, `mkdir -p ${folders.map(shellQuote).join(" ")}`];
  return [...lines, ...files.map((file) => `: >>${shellQuote(file)}`)].join("\n");
}

/**
 * The `files` container's first process. Each file server writes a file `mark-PID` that holds its current run's id. If the server
 * dies, this reports the run as abandoned, for `RUN_WATCH` to kill. It ends the pod after `idleSeconds` with no server.
 */
export function idleWatch(idleSeconds: number): string {
  return `trap exit TERM; cd ${CONTROL}; idle=0
while :; do
  sleep ${TICK_SECONDS} & wait $!
  idle=$((idle + ${TICK_SECONDS}))
  for mark in mark-*; do
    [ -e "$mark" ] || continue
    idle=0
    kill -0 "\${mark#mark-}" 2>/dev/null && continue
    read -r run <"$mark" && : >"abandoned-$run"
    rm -f "$mark"
  done
  [ -e closing ] && [ $idle -gt 0 ] && break
  [ $idle -lt ${idleSeconds} ] || : >closing
done
rm alive`;
}

/** The sandbox's first process, which no command can kill. It kills abandoned runs, and exits when the `files` container does. */
export const RUN_WATCH = `trap exit TERM; swept=${SWEEP}
while [ -e ${CONTROL}/alive ]; do
  sleep ${TICK_SECONDS} & wait $!
  for note in ${CONTROL}/abandoned-*; do
    run=\${note#*-}
    case $swept in *"$run"*) continue;; esac
    [ -e "$note" ] && sweep 2>/dev/null && swept="$swept $run"
  done
done`;

/**
 * Serves requests in the `files` container. A request is a line with the token and a size, then that much shell text. Its
 * answer is the output, the token and the exit code in three digits. `frames` passes on the data that follows a request.
 */
export function fileServer(token: string): string {
  return `mark=${CONTROL}/mark-$$; : >$mark; [ ! -e ${CONTROL}/closing ] || { rm $mark; exit ${POD_IS_CLOSING}; }
cd ${STORAGE}; export TAR_OPTIONS=--no-unquote LC_ALL=C
frames() {
  while read -r size && [ "$size" -gt 0 ]; do dd bs="$size" count=1 iflag=fullblock 2>/dev/null || kill $$; done
}
while read -r token size && [ "$token" = ${token} ]; do ${READ_SCRIPT}; printf '%s%03d' ${token} $?; done`;
}

/**
 * Reads its command from standard input, so that neither arguments nor variables reach the cluster's logs. Afterwards it kills
 * any processes that the command left. Unread input would block the exit code, so it then prints `endMarker`, which tells
 * skillmoat to close the input, and discards the rest.
 */
export function launcher(runId: string): string {
  return `run=${runId}${SWEEP}
printf .; read -r size || exit
(${READ_SCRIPT}); code=$?; sweep 2>/dev/null
${PRINT_END_MARKER}; cat >/dev/null; exit $code`;
}

export interface Launch {
  argv: readonly string[];
  env: Readonly<Record<string, string>>;
  cwd: string;
  programDirs: readonly string[];
  processes: number | undefined;
  openFiles: number | undefined;
}

/** The input for `launcher`. The braces make a truncated script a syntax error, so that none of it runs. */
export function launchScript({ argv, env, cwd, programDirs, processes, openFiles }: Launch): string {
  const lines = [`cd ${shellQuote(cwd)} || exit 126`];
  // dash calls this limit -p.
  if (processes !== undefined) lines.push(`ulimit -u ${processes} 2>/dev/null || ulimit -p ${processes} || exit 126`);
  if (openFiles !== undefined) lines.push(`ulimit -n ${openFiles} || exit 126`);
  for (const [name, value] of Object.entries(env)) lines.push(`export ${shellQuote(`${name}=${value}`)}`);
  if (programDirs.length > 0) lines.push(`export PATH=${shellQuote(programDirs.join(":"))}:"$PATH"`);
  lines.push(`exec ${argv.map(shellQuote).join(" ")}`);
  return sized(`{\n${lines.join("\n")}\n}`);
}

export function sized(script: string): string {
  return `${Buffer.byteLength(script)}\n${script}`;
}

/**
 * Prints `working` once a self-test shows that the probe can connect, then `reached` for each HOST:PORT that accepts. With nc,
 * the self-test connects to its own listener. bash can't listen, so it expects "connection refused" from loopback.
 */
export function networkProbe(targets: readonly string[]): string {
  return `(
if command -v bash >/dev/null; then
  connect() { bash -c '(sleep 1; kill $$) >&- 2>&- & exec 3<>"/dev/tcp/$0/$1"; code=$?; kill $!; exit $code' "$1" "$2"; }
  case $(connect 127.0.0.1 1 2>&1) in *refused*) echo working;; esac
else
  connect() { nc -w 1 "$1" "$2" -e true; }
  port=$((61100 + $$ % 4000)); nc -ll -p $port -e true & listener=$!
  for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do connect 127.0.0.1 $port && echo working && break; sleep 0.1; done
  kill $listener
fi
for target in ${targets.map(shellQuote).join(" ")} "$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT"; do
  connect "\${target%:*}" "\${target##*:}" && echo "reached $target" &
done
wait) </dev/null 2>/dev/null`;
}

/** Used instead of cat: BusyBox's cat calls sendfile, which keeps a pipe locked while it waits for a socket. */
const COPY = "dd bs=65536 2>/dev/null";

/** Listens on the ports until its input ends. For each connection, it makes two named pipes and prints a line `PID PORT`. */
export function netcatRelay(proxyPort: number, directPorts: readonly number[]): string {
  const pipes = `${CONTROL}/relay/$$`;
  const handler = `mkfifo ${pipes}.up ${pipes}.down; exec 4<&0; echo $$ $0 >&3
${COPY} <&4 >${pipes}.up & ${COPY} <${pipes}.down; kill $!; rm ${pipes}.up ${pipes}.down`;
  const hexPort = proxyPort.toString(16).toUpperCase();
  return `exec 3>&1; trap 'kill 0' EXIT; mkdir -p ${CONTROL}/relay
for port in ${[...directPorts, proxyPort].join(" ")}; do nc -ll -p $port -e /bin/sh -c ${shellQuote(handler)} $port & done
until grep -qs ':${hexPort} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do kill -0 $! || exit; sleep 0.01; done
echo ready; read -r _`;
}

/** Joins one connection's pipes to its own input and output. */
export function netcatCarrier(processId: string): string {
  const pipes = `${CONTROL}/relay/${processId}`;
  return `${COPY} <${pipes}.up & ${COPY} >${pipes}.down; kill $! 2>/dev/null`;
}
