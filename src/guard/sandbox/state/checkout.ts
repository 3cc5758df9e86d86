// Gives a command a working copy of its skill's private home and layer, and saves the changes afterwards.

import fs from "node:fs";
import path from "node:path";
import { digestOf } from "../../../core/base/digest.js";
import { messageOf } from "../../../core/base/errors.js";
import { isInside } from "../../../core/base/paths.js";
import type { Backend } from "../backends/backends.js";
import { inMountOrder } from "../profile/layout.js";
import { foldersBetween } from "../profile/path-rules.js";
import type { Mount, SandboxProfile, SkillState } from "../profile/profile.js";
import { freshSlot, numberedSlot } from "../profile/slots.js";
import type { MountPaths } from "./classify.js";
import type { Area } from "./filter.js";
import { planSkillLayer, withSkillLayer } from "./layer.js";
import { openStore, refusalsOf } from "./store.js";
import { fillSlot, resetSlot, type SlotPair, storeSlot } from "./sync.js";

export interface StateCheckout {
  profile: SandboxProfile;
  /** Call it once the command has ended. Returns notices. */
  checkIn(): string[];
}

export function checkOutState(profile: SandboxProfile, state: SkillState, backend: Backend): StateCheckout {
  openStore(state);
  const lasting = backend.containers && profile.scope;
  const slot = lasting
    ? numberedSlot(path.join(lasting.folder, "slots", path.basename(state.store)))
    : freshSlot(path.join(state.store, "slots"));
  try {
    const { mounts, home, areas } = mountAreas(profile, state, backend, slot.folder);
    const refusals = refusalsOf(state);
    const filledSlots = [...areas].map(([area, targets]) => {
      const folder = path.join(slot.folder, area);
      const pair: SlotPair = {
        area,
        skillFolder: state.skillFolder,
        stored: path.join(state.store, area),
        slot: folder,
        mountPaths: mountPathsOf(mounts, targets, folder),
        setAside: (file, name, objection) => refusals.setAside(area, file, name, objection),
      };
      return { pair, filled: fillSlot(pair) };
    });
    const container = profile.container && {
      ...profile.container,
      variant: `${profile.container.variant}@${path.basename(state.store)}/${path.basename(slot.folder)}`,
      mountPoints: digestOf(filledSlots.map(({ pair }) => identitiesIn(pair))),
    };
    const checkIn = (): string[] => {
      try {
        for (const { pair, filled } of filledSlots) {
          storeSlot(backend.canMount ? pair : outOfReach(pair), filled);
          if (lasting) resetSlot(pair.slot, pair.mountPaths);
        }
        return refusals.finish();
      } catch (error) {
        // The command has run, and its result must not be lost over this.
        return [`Not all of the skill's state could be kept: ${messageOf(error)}`];
      } finally {
        slot.release();
      }
    };
    return { profile: { ...profile, mounts, home, container }, checkIn };
  } catch (error) {
    slot.release();
    throw error;
  }
}

interface MountedAreas extends Pick<SandboxProfile, "mounts" | "home"> {
  /** Where the sandbox sees each area. */
  areas: Map<Area, string[]>;
}

function mountAreas(profile: SandboxProfile, { skillFolder }: SkillState, { canMount }: Backend, slot: string): MountedAreas {
  const mounted: MountedAreas = { mounts: profile.mounts, home: profile.home, areas: new Map() };
  const plan = canMount ? planSkillLayer(skillFolder) : undefined;
  const layered = plan && withSkillLayer(profile.mounts, skillFolder, path.join(slot, "layer"), plan);
  if (layered?.targets.length) {
    mounted.mounts = layered.mounts;
    mounted.areas.set("layer", layered.targets);
  }
  if (profile.home?.isPrivate) {
    const source = path.join(slot, "home");
    const target = canMount ? profile.home.path : source;
    mounted.mounts = inMountOrder([{ source, target, access: "rw", kind: "folder", role: "private" }, ...mounted.mounts]);
    mounted.home = { path: target, isPrivate: true };
    mounted.areas.set("home", [target]);
  }
  return mounted;
}

function mountPathsOf(mounts: readonly Mount[], targets: readonly string[], slot: string): MountPaths {
  const points = new Map<string, Mount["kind"]>();
  const folders = new Set<string>();
  for (const { source, target, kind } of mounts) {
    const root = targets.find((folder) => folder !== target && isInside(folder, target));
    if (root === undefined) continue;
    const nameOf = (file: string): string => path.posix.relative(root, file);
    const way = foldersBetween(root, target).map(nameOf);
    if (way.some((name) => points.has(name))) continue;
    for (const name of way) folders.add(name);
    if (isInside(slot, source)) folders.add(nameOf(target));
    else points.set(nameOf(target), kind);
  }
  return { points, folders };
}

/** If a mount point was moved or recreated, a container has lost that mount and must be replaced. */
function identitiesIn({ slot, mountPaths }: SlotPair): number[][] {
  const stats = [...mountPaths.folders, ...mountPaths.points.keys()].map((name) => fs.lstatSync(path.join(slot, name)));
  return stats.map(({ ino, birthtimeMs }) => [ino, birthtimeMs]);
}

/** Under Seatbelt a process can outlive its command. Its rights are by path, so moving the folder cuts off its access. */
function outOfReach(pair: SlotPair): SlotPair {
  const moved = `${pair.slot}.ended`;
  fs.renameSync(pair.slot, moved);
  return { ...pair, slot: moved };
}
