import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Fault, faultOf, OFFLINE } from "./api.js";
import { news } from "./news.js";

export interface Loaded<T> {
  data?: T | undefined;
  fault?: Fault | undefined;
  reload(): void;
  /** Like `reload`, but a burst of calls causes only one reload. */
  reloadSoon(): void;
}

const BURST_MS = 150;

export function useNews(topics: string[], listener: (detail: unknown, topic: string) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const hear = (event: Event): void => latest.current((event as CustomEvent).detail, event.type);
    for (const topic of topics) news.addEventListener(topic, hear);
    return () => {
      for (const topic of topics) news.removeEventListener(topic, hear);
    };
  }, [topics.join()]);
}

/**
 * Loads when `key` changes, and again after each burst of events on `topics`. An out-of-date answer is dropped. Data stays on
 * screen while the gateway is offline and, with `keepsData`, while another key is loading.
 */
export function useLoaded<T>(load: () => Promise<T>, topics: string[], key = "", keepsData = false): Loaded<T> {
  const [state, setState] = useState<{ key?: string; data?: T | undefined; fault?: Fault }>({});
  const [round, setRound] = useState(0);
  const isDue = useRef(false);
  const reload = (): void => setRound((count) => count + 1);
  function reloadSoon(): void {
    if (isDue.current) return;
    isDue.current = true;
    setTimeout(() => {
      isDue.current = false;
      reload();
    }, BURST_MS);
  }
  useNews(topics.length > 0 || state.fault === OFFLINE ? [...topics, "ready"] : [], reloadSoon);
  const rounds = useRef({ started: 0, shown: 0 });
  useLayoutEffect(() => {
    const mine = ++rounds.current.started;
    const show = (outcome: { data?: T; fault?: Fault }): void => {
      if (mine < rounds.current.shown) return;
      rounds.current.shown = mine;
      setState((old) => (outcome.fault === OFFLINE && old.key === key ? { ...old, ...outcome } : { key, ...outcome }));
    };
    load().then(
      (data) => show({ data }),
      (thrown) => show({ fault: faultOf(thrown) }),
    );
  }, [key, round]);
  return state.key === key || keepsData ? { ...state, reload, reloadSoon } : { reload, reloadSoon };
}

export interface Action {
  isBusy: boolean;
  fault: Fault | undefined;
  /** Runs `work`, unless other work is running. */
  run(work: () => unknown): void;
  /** Makes an event handler that calls `run`. */
  on(work: () => unknown): (event: Event) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; fault?: Fault }>({ isBusy: false });
  // A ref as well as state, because state updates only on the next render, and a second event can come before that.
  const isRunning = useRef(false);
  async function run(work: () => unknown): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (thrown) {
      setState({ isBusy: false, fault: faultOf(thrown) });
    }
    isRunning.current = false;
  }
  return {
    isBusy: state.isBusy,
    fault: state.fault,
    run,
    on: (work) => (event) => {
      event.preventDefault();
      void run(work);
    },
  };
}

/** The present time, renewed every `everyMs`. */
export function useNow(everyMs: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
