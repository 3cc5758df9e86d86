// Node lacks a few system calls of Linux. Koffi reaches them in the C library.

import { createRequire } from "node:module";

interface Koffi {
  /** `null` stands for the libraries that this process already has. */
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

/** A C function that returns 0 on success, bound on first use. The result tells whether it exists here and succeeded. */
export function systemCall<Args extends unknown[]>(prototype: string): (...args: Args) => boolean {
  let bound: { call: ((...args: Args) => number) | undefined } | undefined;
  return (...args) => {
    bound ??= { call: bind(prototype) };
    return bound.call?.(...args) === 0;
  };
}
