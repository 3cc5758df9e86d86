import { sha256 } from "../../../../core/base/digest.js";
import { failure } from "../../../../core/base/errors.js";
import type { ContainerInfo } from "../../profile/profile.js";
import { type BackendMachine, unavailable } from "../../profile/profile.js";
import { type EngineClient, errorTextOf } from "./engine.js";

interface Inspection {
  Name: string;
  Created: string;
  ExecIDs?: string[] | null;
  State: { Running: boolean };
  Config: { Image: string; Labels: Record<string, string> | null };
}

/** Distinguishes this state folder's containers from those of other users or installations on the same engine. */
function ownerLabel(machine: BackendMachine): string {
  return `skillmoat.owner=${sha256(machine.sandboxesDir).slice(0, 16)}`;
}

export function labelOptions(machine: BackendMachine, scope: string, variant: string): string[] {
  return [ownerLabel(machine), `skillmoat.scope=${scope}`, `skillmoat.variant=${variant}`].flatMap((label) => ["--label", label]);
}

/** Describes the named containers, skipping any that don't exist. */
export async function inspectContainers(client: EngineClient, names: readonly string[]): Promise<ContainerInfo[]> {
  if (names.length === 0) return [];
  const { stdout } = await client.call(["container", "inspect", ...names]);
  const found = stdout.startsWith("[") ? (JSON.parse(stdout) as Inspection[]) : [];
  return found.map(({ Name, Created, ExecIDs, State, Config }) => ({
    name: Name.replace(/^\//, ""),
    image: Config.Image,
    scope: Config.Labels?.["skillmoat.scope"] ?? "",
    variant: Config.Labels?.["skillmoat.variant"] ?? "",
    running: State.Running,
    busy: State.Running && (ExecIDs?.length ?? 0) > 0,
    createdAt: Created,
  }));
}

export async function listContainers(client: EngineClient): Promise<ContainerInfo[]> {
  const listing = await client.call(["ps", "--all", "--quiet", "--filter", `label=${ownerLabel(client.machine)}`]);
  if (listing.exitCode !== 0) throw unavailable(client.engine, errorTextOf(listing), `Start ${client.engine}, then try again.`);
  return inspectContainers(client, listing.stdout.split("\n").filter(Boolean));
}

export async function removeContainers(client: EngineClient, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const result = await client.call(["rm", "--force", "--volumes", ...names]);
  if (result.exitCode === 0 || /no such container|no container with|already in progress/i.test(result.stderr)) return;
  throw failure("container_not_removed", `${client.engine} could not remove a container: ${errorTextOf(result)}`, "Try again.");
}
