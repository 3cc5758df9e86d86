import type { Context } from "../../core/context/context.js";
import type { Caller, Runtime } from "../../core/context/runtime.js";
import { noticeUntrustedSkills } from "../../skills/loading/untrusted.js";
import { isWatched, type LibraryClient, libraryOf } from "./library.js";
import { saveSession } from "./records.js";
import { type Snapshot, snapshotOf } from "./snapshot.js";
import { fitsContext, viewOf } from "./view.js";

export interface Session {
  key: string;
  /** A context for one call, with the config as it is now. */
  context(call?: Partial<Pick<Caller, "interaction" | "signal">>): Promise<Context>;
  /**
   * The same object until a skill's files, the config or the remote nodes change. Call it before each turn, and pass the turn's
   * context if there is one.
   */
  snapshot(context?: Context): Promise<Snapshot>;
  /** Calls `listener` whenever the snapshot's version changes. Returns a function that stops that. */
  onChange(listener: (current: Snapshot, previous: Snapshot) => void): () => void;
  /** Stops watching. The saved session stays, and opening its key resumes it. */
  close(): void;
}

/** Sessions that start within this time of each other share one check of which programs are installed. */
const GATES_MAX_AGE_MS = 1000;

/** Starts or resumes the caller's session. A resumed one gets exactly the same prompt, unless something changed meanwhile. */
export async function openSession(runtime: Runtime, caller: Caller): Promise<Session> {
  const contextFor: Session["context"] = (call) => runtime.context({ ...caller, ...call });
  const listeners = new Set<Parameters<Session["onChange"]>[0]>();
  const opening = await contextFor();
  let library = libraryOf(opening);
  let held: Snapshot | undefined;
  let isOpen = true;
  let lastReport: string | undefined;

  async function snapshot(given?: Context): Promise<Snapshot> {
    const context = given ?? (await contextFor());
    if (isOpen && libraryOf(context) !== library) {
      library.leave(reader);
      library = libraryOf(context);
      library.join(reader);
    }
    const loaded = isWatched(context) ? await library.skills(context) : held?.view.loaded;
    const kept = held !== undefined && held.view.loaded === loaded && fitsContext(held.view, context) ? held : undefined;
    const current = kept ?? snapshotOf(context, await viewOf(context, GATES_MAX_AGE_MS));
    const previous = held;
    held = current;
    if (isOpen) saveSession(context, current);
    if (previous !== undefined && previous.version !== current.version)
      for (const listener of listeners) listener(current, previous);
    return current;
  }

  const reader: LibraryClient = {
    context: contextFor,
    refresh: snapshot,
    report(message) {
      if (message !== lastReport) caller.interaction.notice(message);
      lastReport = message;
    },
  };

  function close(): void {
    isOpen = false;
    listeners.clear();
    library.leave(reader);
  }

  noticeUntrustedSkills(opening);
  library.join(reader);
  try {
    await snapshot();
  } catch (error) {
    close();
    throw error;
  }
  return {
    key: opening.sessionKey,
    context: contextFor,
    snapshot,
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    close,
  };
}
