import fs from "node:fs";

const OPTIONS = { user: "--user", net: "--net", mnt: "--mount" };

/** bubblewrap's options for the helper that creates namespaces: root in a new user namespace, with the machine's own files. */
export const AS_NAMESPACE_ROOT = ["--unshare-user", "--uid", "0", "--gid", "0", "--die-with-parent", "--dev-bind", "/", "/"];

export interface HeldNamespaces {
  /** The command prefix that runs a program in these namespaces. */
  enter: string[];
  close(): void;
}

/** Keeps a process's namespaces after it has gone, by holding them open. */
export function holdNamespaces(nsenter: string, pid: number, kinds: readonly (keyof typeof OPTIONS)[]): HeldNamespaces {
  const held = kinds.map((kind) => ({ kind, descriptor: fs.openSync(`/proc/${pid}/ns/${kind}`, "r") }));
  const options = held.map(({ kind, descriptor }) => `${OPTIONS[kind]}=/proc/${process.pid}/fd/${descriptor}`);
  return {
    enter: [nsenter, ...options, "--preserve-credentials"],
    close(): void {
      for (const { descriptor } of held) fs.closeSync(descriptor);
    },
  };
}
