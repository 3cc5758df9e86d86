// Calls the few Linux system calls that Node lacks, through the C library and the Koffi FFI package.

import { createRequire } from "node:module";

interface Koffi {
  /** Given `null`, it looks up symbols in the libraries that this process has already loaded. */
  load(library: null): { func<Call>(prototype: string): Call };
}

/** Stands for the current folder, in a call that takes an open folder and a name. */
export const AT_FDCWD = -100;
/** Marks a descriptor that no child inherits. */
export const O_CLOEXEC = 0o2000000;

function bind<Call>(prototype: string): Call | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    const koffi = createRequire(import.meta.filename)(`@koromix/koffi-linux-${process.arch}`) as Koffi;
    return koffi.load(null).func<Call>(prototype);
  } catch {
    // The package is optional and not built for every processor, and an old C library may lack the call.
    return undefined;
  }
}

/** Whether this is Linux, and Koffi does not load. */
export function lacksKoffi(): boolean {
  return process.platform === "linux" && bind("int getpid()") === undefined;
}

/**
 * Wraps a C function that returns 0 on success, and binds it on first use. The wrapper returns false if the function fails or is
 * unavailable.
 */
export function systemCall<Args extends unknown[]>(prototype: string): (...args: Args) => boolean {
  let bound: { call: ((...args: Args) => number) | undefined } | undefined;
  return (...args) => {
    bound ??= { call: bind(prototype) };
    return bound.call?.(...args) === 0;
  };
}
