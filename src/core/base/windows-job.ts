// Windows has no process groups. A job object stands in: it holds a child and all that the child starts, and Windows ends
// them when its handle closes, even if this process is killed. `taskkill /t` would miss a process whose parent has ended.
import { createRequire } from "node:module";
import { failure } from "./errors.js";

type Handle = number | bigint;

interface Koffi {
  load(library: string): { func<Call>(prototype: string): Call };
}

interface Kernel {
  createJob(attributes: null, name: null): Handle;
  setJobInformation(job: Handle, kind: number, information: Buffer, size: number): number;
  openProcess(access: number, inherit: number, pid: number): Handle;
  assignProcess(job: Handle, process: Handle): number;
  close(handle: Handle): number;
}

export interface JobObject {
  /** False where the process could not be added, as when it has already ended. */
  add(pid: number): boolean;
  /** Ends every process in it. */
  close(): void;
}

/** JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64-bit Windows: its class number, its size, and where its flags lie. */
const EXTENDED_LIMITS = { kind: 9, size: 144, flagsOffset: 16 };
const KILL_ON_JOB_CLOSE = 0x2000;
const PROCESS_TERMINATE = 0x0001;
const PROCESS_SET_QUOTA = 0x0100;

let loaded: Kernel | undefined;

function loadKernel(): Kernel {
  try {
    // Depend on Koffi's Windows build directly, so that an install downloads no build for another system.
    const koffi = createRequire(import.meta.filename)("@koromix/koffi-win32-x64") as Koffi;
    const library = koffi.load("kernel32.dll");
    return {
      createJob: library.func("intptr_t CreateJobObjectW(void *, void *)"),
      setJobInformation: library.func("int SetInformationJobObject(intptr_t, int, void *, uint32_t)"),
      openProcess: library.func("intptr_t OpenProcess(uint32_t, int, uint32_t)"),
      assignProcess: library.func("int AssignProcessToJobObject(intptr_t, intptr_t)"),
      close: library.func("int CloseHandle(intptr_t)"),
    };
  } catch {
    throw failure(
      "start_failed",
      "The koffi package did not load, and without it a command on Windows can't be stopped.",
      "Install skillmoat again, with its optional dependencies.",
    );
  }
}

export function createJobObject(): JobObject {
  loaded ??= loadKernel();
  const kernel = loaded;
  const limits = Buffer.alloc(EXTENDED_LIMITS.size);
  limits.writeUInt32LE(KILL_ON_JOB_CLOSE, EXTENDED_LIMITS.flagsOffset);
  const job = kernel.createJob(null, null);
  if (!job || !kernel.setJobInformation(job, EXTENDED_LIMITS.kind, limits, limits.length)) {
    throw failure("start_failed", "Windows gave no job object to hold the command.", "Try again.");
  }
  let isOpen = true;
  return {
    add(pid): boolean {
      const child = kernel.openProcess(PROCESS_TERMINATE | PROCESS_SET_QUOTA, 0, pid);
      if (!child) return false;
      const isAdded = kernel.assignProcess(job, child) !== 0;
      kernel.close(child);
      return isAdded;
    },
    close(): void {
      if (isOpen) kernel.close(job);
      isOpen = false;
    },
  };
}
