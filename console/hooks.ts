import { useEffect, useRef, useState } from "preact/hooks";
import { type Fault, news } from "./api.js";
import { t } from "./texts.js";

export interface Loaded<T> {
  data?: T;
  fault?: Fault;
  reload(): void;
}

const BURST_MS = 150;

function faultOf(thrown: unknown): Fault {
  return thrown instanceof Error ? { message: t("The gateway can't be reached."), hint: thrown.message } : (thrown as Fault);
}

export function useNews(topics: string[], listener: (detail: unknown, topic: string) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => {
    const hear = (event: Event): void => latest.current((event as CustomEvent).detail, event.type);
    for (const topic of topics) news.addEventListener(topic, hear);
    return () => {
      for (const topic of topics) news.removeEventListener(topic, hear);
    };
  }, [topics.join()]);
}

/** Loads when `key` changes, and again after each burst of events on `topics`. An answer that was overtaken is dropped. */
export function useLoaded<T>(load: () => Promise<T>, topics: string[], key = ""): Loaded<T> {
  const [state, setState] = useState<{ key?: string; data?: T; fault?: Fault }>({});
  const [round, setRound] = useState(0);
  const isDue = useRef(false);
  const reload = (): void => setRound((count) => count + 1);
  useNews(topics.length > 0 ? [...topics, "ready"] : [], () => {
    if (isDue.current) return;
    isDue.current = true;
    setTimeout(() => {
      isDue.current = false;
      reload();
    }, BURST_MS);
  });
  const rounds = useRef({ started: 0, shown: 0 });
  useEffect(() => {
    const mine = ++rounds.current.started;
    const show = (outcome: { data?: T; fault?: Fault }): void => {
      if (mine < rounds.current.shown) return;
      rounds.current.shown = mine;
      setState({ key, ...outcome });
    };
    load().then(
      (data) => show({ data }),
      (thrown) => show({ fault: faultOf(thrown) }),
    );
  }, [key, round]);
  return state.key === key ? { ...state, reload } : { reload };
}

export interface Action {
  isBusy: boolean;
  fault: Fault | undefined;
  /** Makes an event handler that runs `work` once at a time. */
  on(work: () => Promise<unknown>): (event: Event) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; fault?: Fault }>({ isBusy: false });
  return {
    isBusy: state.isBusy,
    fault: state.fault,
    on: (work) => (event) => {
      event.preventDefault();
      if (state.isBusy) return;
      setState({ isBusy: true });
      work().then(
        () => setState({ isBusy: false }),
        (thrown) => setState({ isBusy: false, fault: faultOf(thrown) }),
      );
    },
  };
}
