import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../core/base/errors.js";
import { statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { isSameRevision, type Problem, type Skill } from "../../skills/format/skill.js";
import { loadSkills } from "../../skills/loading/load.js";
import { skillRoots } from "../../skills/loading/roots.js";
import type { WatchedSkills } from "../../skills/loading/watched.js";
import { watchedSource } from "../../skills/loading/watched.js";
import { connectedNodes } from "./connected-nodes.js";
import { FolderWatches } from "./folder-watches.js";

/** What the library needs of an open session. */
export interface LibraryClient {
  context(): Promise<Context>;
  /** Called when skills, config or nodes may have changed. */
  refresh(): Promise<unknown>;
  report(message: string): void;
}

const DEFAULT_DEBOUNCE_MS = 250;
/** A steady stream of writes delays a refresh by at most this many debounce periods. */
const MAX_DEBOUNCES = 8;
/** How often the config, the nodes and the skill roots are polled. A root may not exist yet, so it can't be watched. */
const TICK_MS = 200;
/** Each call also checks the roots, unless they were checked this recently: finding them takes some 40 system calls. */
const ROOTS_MAX_AGE_MS = 25;
const POLL_MS = 500;
/** Polling takes at most a fifth of the time, however many skills there are. */
const POLL_REST_FACTOR = 4;
/** Watches miss changes on network drives, and when the system's queue overflows. */
const RESCAN_MS = 30_000;

/** The library that all sessions of this agent and workspace share. */
export function libraryOf(context: Context): Library {
  return context.shared(`library:${context.agentId}:${context.workspaceDir}`, () => {
    const library = new Library();
    watchedSource(context).read = (caller): Promise<WatchedSkills | undefined> => library.watched(caller);
    return library;
  });
}

export function isWatched(context: Context): boolean {
  return context.config.skills?.load?.watch !== false;
}

/** The loaded skills. While a session is open they are kept in memory, and read again only after a change. */
class Library {
  readonly #readers = new Set<LibraryClient>();
  #skills: Skill[] = [];
  #problems: Problem[] = [];
  #readAt = 0;
  #isStale = true;
  #loading: Promise<unknown> = Promise.resolve();
  #loadedWith: { settings: Context["settings"]; roots: string } | undefined;
  #rootsSeenAt = 0;
  #announced: unknown[] = [];
  #watches: FolderWatches | undefined;
  #hasRunOutOfWatches = false;
  #rescanAt = 0;
  #debounceMs = DEFAULT_DEBOUNCE_MS;
  #debounce: { timer: NodeJS.Timeout; latest: number } | undefined;
  #ticker: NodeJS.Timeout | undefined;

  /** The same array for as long as no skill has changed. */
  skills(context: Context): Promise<Skill[]> {
    const current = async (): Promise<Skill[]> => {
      if (this.#needsLoad(context) || this.#readers.size === 0 || !isWatched(context)) await this.#load(context);
      return this.#skills;
    };
    const loading = this.#loading.then(current, current);
    this.#loading = loading;
    return loading;
  }

  /** The problems found by the last load. The same array is returned until they change. */
  get problems(): Problem[] {
    return this.#problems;
  }

  /** The skills in memory, or undefined if their folders are only polled, since the skills could then be too far out of date. */
  async watched(context: Context): Promise<WatchedSkills | undefined> {
    if (this.#watches === undefined) return undefined;
    return { skills: await this.skills(context), readAt: this.#readAt };
  }

  join(reader: LibraryClient): void {
    if (this.#readers.size === 0) {
      this.#isStale = true;
      this.#ticker = setInterval(() => void this.#tick(), TICK_MS).unref();
    }
    this.#readers.add(reader);
  }

  leave(reader: LibraryClient): void {
    this.#readers.delete(reader);
    if (this.#readers.size === 0) this.close();
  }

  close(): void {
    this.#readers.clear();
    clearInterval(this.#ticker);
    clearTimeout(this.#debounce?.timer);
    this.#debounce = undefined;
    this.#stopWatching();
  }

  #needsLoad(context: Context): boolean {
    if (this.#isStale || this.#loadedWith?.settings !== context.settings) return true;
    if (performance.now() - this.#rootsSeenAt < ROOTS_MAX_AGE_MS) return false;
    this.#rootsSeenAt = performance.now();
    return this.#loadedWith.roots !== rootsState(context);
  }

  async #load(context: Context): Promise<void> {
    const roots = rootsState(context);
    // If a root was replaced, the watches still point at its old folders, so start them afresh.
    if (roots !== this.#loadedWith?.roots) this.#stopWatching();
    this.#loadedWith = undefined;
    this.#isStale = false;
    this.#debounceMs = context.config.skills?.load?.watchDebounceMs ?? DEFAULT_DEBOUNCE_MS;
    const readAt = Date.now();
    const startedAt = performance.now();
    let loaded = await loadSkills(context);
    const tookMs = performance.now() - startedAt;
    // A change between reading a folder and starting to watch it would otherwise be lost.
    while (this.#follow(context, loaded)) loaded = await loadSkills(context);
    this.#loadedWith = { settings: context.settings, roots };
    this.#rescanAt = performance.now() + (this.#watches ? RESCAN_MS : Math.max(POLL_MS, tookMs * POLL_REST_FACTOR));
    const isSame =
      loaded.skills.length === this.#skills.length &&
      loaded.skills.every(
        (skill, index) => skill.rank === this.#skills[index]?.rank && isSameRevision(skill, this.#skills[index]),
      );
    if (!isSame) this.#skills = loaded.skills;
    if (!isDeepStrictEqual(loaded.problems, this.#problems)) this.#problems = loaded.problems;
    this.#readAt = readAt;
  }

  #follow(context: Context, loaded: Awaited<ReturnType<typeof loadSkills>>): boolean {
    if (
      this.#readers.size === 0 ||
      !isWatched(context) ||
      this.#hasRunOutOfWatches ||
      context.config.skills?.load?.watchPolling
    ) {
      this.#stopWatching();
      return false;
    }
    try {
      this.#watches ??= new FolderWatches(() => this.#onChange());
      return this.#watches.follow(loaded);
    } catch (error) {
      this.#hasRunOutOfWatches = true;
      this.#stopWatching();
      context.interaction.notice(`Skill folders can't be watched (${messageOf(error)}), so they are polled instead.`);
      return false;
    }
  }

  #stopWatching(): void {
    this.#watches?.close();
    this.#watches = undefined;
  }

  #onChange(): void {
    this.#isStale = true;
    const latest = this.#debounce?.latest ?? performance.now() + this.#debounceMs * MAX_DEBOUNCES;
    clearTimeout(this.#debounce?.timer);
    const settle = (): void => {
      this.#debounce = undefined;
      void this.#tick();
    };
    this.#debounce = { latest, timer: setTimeout(settle, Math.min(this.#debounceMs, latest - performance.now())).unref() };
  }

  async #tick(): Promise<void> {
    const [first] = this.#readers;
    if (first === undefined || this.#debounce !== undefined) return;
    try {
      const context = await first.context();
      if (performance.now() > this.#rescanAt) this.#isStale = true;
      const state = [
        isWatched(context) && (await this.skills(context)),
        this.#problems,
        context.settings,
        connectedNodes(context),
      ];
      if (state.every((part, index) => part === this.#announced[index])) return;
      this.#announced = state;
      // A change is announced only once, so one session's error must not stop the others from hearing it.
      for (const reader of [...this.#readers])
        if (this.#readers.has(reader)) await reader.refresh().catch((error: unknown) => reportFault(reader, error));
    } catch (error) {
      reportFault(first, error);
    }
  }
}

function reportFault(reader: LibraryClient, error: unknown): void {
  reader.report(`Skills could not be refreshed: ${messageOf(error)}`);
}

function rootsState(context: Context): string {
  const identity = (dir: string): string => {
    try {
      const stats = statOf(dir);
      return `${dir}:${stats?.dev}:${stats?.ino}`;
    } catch (error) {
      // Loading lists an unreadable root as a problem.
      return `${dir}:${messageOf(error)}`;
    }
  };
  return skillRoots(context)
    .map(({ dir }) => identity(dir))
    .join("\n");
}
