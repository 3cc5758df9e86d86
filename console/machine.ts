import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { currentRoute } from "./route.js";

/** What every page needs to know of the gateway's machine. */
export interface Machine {
  homeDir: string;
  /** The agent for calls that don't name one. */
  defaultAgent: string;
  agents: string[];
}

export const MachineContext = createContext<Machine>({ homeDir: "", defaultAgent: "main", agents: [] });

/** The agent whose workspace and skills a page acts on. */
export function useAgent(): string {
  const { defaultAgent } = useContext(MachineContext);
  return currentRoute().agent ?? defaultAgent;
}
