#!/usr/bin/env bash
# Runs Windows' own Node under Wine, in a network namespace that has only loopback. Needs root.
# Usage: wine.sh FOLDER NODE-ARGUMENTS…, with a FOLDER that `.ci/windows` has set up.
# Wine is not Windows: it shows faults of paths and spawning, not of NTFS, access rights or file locks.
set -euo pipefail
[ -n "${IN_OWN_NETWORK:-}" ] || IN_OWN_NETWORK=1 exec unshare --net "$0" "$@"
ip link set lo up
folder=$1
shift
export UNDER_WINE=1 WINEPREFIX=$folder/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LANG=C.UTF-8
# This ends the processes of this prefix alone.
trap 'wineserver --kill || true; wineserver --wait' EXIT

library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -f "$library" ]; then
  wine winecfg -v win10 >/dev/null 2>&1
  # The SQLite driver needs one function that Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -o "$library" -x c - -ladvapi32 <<END
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, (ULONG)size); }
END
fi

# Node under Wine can't open a Unix pipe as its output, so it writes to a file.
status=0
timeout 900 wine "$folder/nodejs/node.exe" "$@" </dev/null >"$folder/output" 2>&1 || status=$?
cat "$folder/output"
exit $status
