// The cluster, namespace and credentials to use.

import path from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { messageOf, type SkillmoatError } from "../../../../core/base/errors.js";
import { statOf } from "../../../../core/base/paths.js";
import { readText } from "../../../../core/base/read-file.js";
import { type ClusterChoice, unavailable } from "../../profile/profile.js";

const MAX_KUBECONFIG_BYTES = 16 * 1024 * 1024;
const NAMESPACE = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

export interface Cluster {
  config: KubeConfig;
  /** The API server's address. */
  server: string;
  namespace: string;
}

export function notAvailable(cause: string, fix: string): SkillmoatError {
  return unavailable("kubernetes", cause, fix);
}

/** Clients are cached because each keeps its token, and a kubeconfig's login plugin can take a second to get a new one. */
const known = new Map<string, { stamp: string; cluster: Cluster }>();

export function clusterOf(choice: ClusterChoice): Cluster {
  const key = JSON.stringify(choice);
  const stamp = choice.kubeconfigFiles.map((file) => statOf(file)?.ctimeMs).join();
  const kept = known.get(key);
  const cluster = kept?.stamp === stamp ? kept.cluster : readCluster(choice);
  known.set(key, { stamp, cluster });
  return cluster;
}

/** Unlike the Kubernetes client's default loader, this never falls back to a server on localhost. */
function readCluster(choice: ClusterChoice): Cluster {
  if (process.platform === "win32") {
    throw notAvailable("a pod can't show Windows paths", "Run skillmoat in WSL2, or on a gateway in the cluster.");
  }
  const config = loadConfig(choice);
  const name = choice.context ?? config.getCurrentContext();
  config.setCurrentContext(name);
  const server = config.getCurrentCluster()?.server;
  if (server === undefined) {
    const cause = name ? `the kubeconfig has no context named "${name}"` : "the kubeconfig has no current context";
    throw notAvailable(cause, "Set sandbox.kubernetes.context to one that `kubectl config get-contexts` lists.");
  }
  const namespace = choice.namespace ?? config.getContextObject(name)?.namespace?.trim() ?? "default";
  if (!NAMESPACE.test(namespace)) {
    const fix = "Write sandbox.kubernetes.namespace in lower-case letters, digits and hyphens.";
    throw notAvailable(`"${namespace}" is not the name of a namespace`, fix);
  }
  return { config, server, namespace };
}

function loadConfig(choice: ClusterChoice): KubeConfig {
  const config = new KubeConfig();
  const parts = choice.kubeconfigFiles.filter((file) => statOf(file) !== undefined).map(readKubeconfig);
  if (parts.length > 0) {
    // As in kubectl, the first file that defines a name wins.
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext,
    });
    return config;
  }
  if (!choice.mayUseOwnAccount) {
    const fix = "Set sandbox.kubernetes.kubeconfig, or KUBECONFIG, to the file that kubectl uses.";
    throw notAvailable(`there is no kubeconfig at ${choice.kubeconfigFiles.join(" or ")}`, fix);
  }
  config.loadFromCluster();
  return config;
}

function readKubeconfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromString(readText(file, MAX_KUBECONFIG_BYTES));
  } catch (error) {
    // Keep only the error's first line. The rest quotes the file, which holds credentials.
    const [cause] = messageOf(error).split("\n");
    throw notAvailable(`${file} is not a kubeconfig (${cause})`, "Check it with `kubectl config view`.");
  }
  config.makePathsAbsolute(path.dirname(file));
  return config;
}
