interface Overlay {
  /** What the variable was before the first overlay. */
  original: string | undefined;
  /** One for each call in progress, oldest first. */
  calls: { value: string }[];
}

/** Module state, because `process.env` itself is shared by the whole process. */
const overlays = new Map<string, Overlay>();

/** Sets variables in `process.env` until `work` settles. Calls may overlap and end in any order: the newest one still running wins. */
export async function withProcessEnv<T>(variables: Readonly<Record<string, string>>, work: () => T | Promise<T>): Promise<T> {
  const restores = Object.entries(variables).map(([name, value]) => overlay(name, value));
  try {
    return await work();
  } finally {
    for (const restore of restores) restore();
  }
}

function overlay(name: string, value: string): () => void {
  const state = overlays.get(name) ?? { original: process.env[name], calls: [] };
  const call = { value };
  overlays.set(name, state);
  state.calls.push(call);
  process.env[name] = value;
  return () => {
    state.calls.splice(state.calls.indexOf(call), 1);
    const current = state.calls.at(-1)?.value ?? state.original;
    if (current === undefined) delete process.env[name];
    else process.env[name] = current;
    if (state.calls.length === 0) overlays.delete(name);
  };
}

/** Whether a value is in `process.env` only because `withProcessEnv` put it there. */
export function isOverlaid(name: string, value: string): boolean {
  const state = overlays.get(name);
  return state !== undefined && state.original !== value && state.calls.some((call) => call.value === value);
}
