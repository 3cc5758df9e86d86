// The steps around one process that works on a draft.

import fs from "node:fs";
import path from "node:path";
import { byteSize } from "../../core/base/amounts.js";
import { refusal } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, isMangled, namesIn, realPathOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { contextWith } from "../../core/context/context.js";
import type { Backend } from "../../guard/sandbox/backends/backends.js";
import { DEFAULT_IMAGE } from "../../guard/sandbox/profile/container-spec.js";
import type { PathRule } from "../../guard/sandbox/profile/path-rules.js";
import { statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import { backendMachine, sandboxSettings } from "../../guard/sandbox/profile/settings.js";
import { diskLimit } from "../records/retention.js";
import { refreshCopy } from "./copy-layer.js";
import type { Differences } from "./differences.js";
import { differencesOf } from "./differences.js";
import { type Draft, draftBytes, type Layer, layerScope, markUnread, saveDraft } from "./draft.js";
import { refreshOverlay } from "./overlay-layer.js";
import { readLayer } from "./read-layer.js";
import { rulesFor } from "./withheld.js";

const WATCH_MS = 1000;

/** What a draft holds now. */
export interface Contents extends Differences {
  draft: Draft;
}

/** Says whether a draft of this folder is an overlay or a copy. */
export async function chooseMethod(context: Context, backend: Backend, folder: string): Promise<Layer["method"]> {
  const wanted = context.config.drafts?.method ?? "auto";
  const { workspaceAccess, docker } = sandboxSettings(context);
  const bound = (docker.binds ?? []).filter((bind) => !/:ro\b[\w,]*$/.test(bind)).map((bind) => bind.replace(/:\/.*$/, ""));
  const writable = bound.map(realPathOf);
  if (workspaceAccess === "rw") writable.push(realPathOf(context.workspaceDir));
  // An overlay is mounted by name, and another sandbox that can write above the folder could swap it for a link.
  const isSwappable = writable.some((outer) => outer !== folder && isInside(outer, folder));
  if (wanted !== "copy" && !isSwappable && (await backend.canOverlay(folder, backendMachine(context)))) return "overlay";
  if (wanted === "overlay") {
    throw refusal(
      "overlay_unavailable",
      msg`drafts.method is "overlay", and no overlay of ${folder} can be made here. One needs bubblewrap 0.11 or later, and no mount below the folder.`,
      'Set drafts.method to "auto", which copies where it must.',
    );
  }
  // Check the back end first, so that nobody waits for a copy that no command can use.
  const machine = backendMachine(context);
  if (backend.checkQuickly) await backend.checkQuickly(machine);
  else await backend.check(machine, docker.image ?? DEFAULT_IMAGE);
  return "copy";
}

/**
 * The draft's contents. If its last command's changes are not indexed yet, as after a kill, they are read first. The caller holds
 * the draft's lock.
 */
export async function contentsOf(context: Context, draft: Draft, rules?: readonly PathRule[]): Promise<Contents> {
  const { unreadSince, layers } = draft;
  const inForce = rules ?? (await rulesFor(context, layers));
  if (unreadSince === undefined) return { draft, ...(await differencesOf(draft, inForce, context.machine)) };
  for (const layer of layers) await readLayer(layer, layerScope(layer, draft, inForce), unreadSince, backendMachine(context));
  const differences = await differencesOf(draft, inForce, context.machine);
  draft.unreadSince = undefined;
  saveDraft(draft);
  return { draft, ...differences };
}

function bytesOnDisk(folder: string): number {
  let bytes = 0;
  for (const name of namesIn(folder) ?? []) {
    const stats = isMangled(name) ? undefined : statIfReachable(path.join(folder, name));
    bytes += stats?.isDirectory() ? bytesOnDisk(path.join(folder, name)) : (stats?.blocks ?? 0) * 512;
  }
  return bytes;
}

/**
 * Mounts have no quota, so the draft's size is polled. Measuring it is slow, and happens only once free space has dropped enough.
 */
function watchSize(context: Context, draft: Draft): { signal: AbortSignal; stop(): void } {
  const tooLarge = new AbortController();
  const freeBytes = (): number => {
    const { bavail, bsize } = fs.statfsSync(draft.dir);
    return bavail * bsize;
  };
  const limit = diskLimit(context);
  const floor = freeBytes() - (limit - draftBytes(draft));
  const timer = setInterval(() => {
    try {
      if (freeBytes() < floor && bytesOnDisk(draft.dir) > limit) tooLarge.abort();
    } catch (error) {
      tooLarge.abort(error);
    }
  }, WATCH_MS);
  return { signal: tooLarge.signal, stop: () => clearInterval(timer) };
}

/** Readies the layers, runs `work` on them, and reads what it did. The caller holds the draft's lock. */
export async function workOnDraft<T>(
  context: Context,
  draft: Draft,
  work: (context: Context) => Promise<T>,
): Promise<{ outcome: T; contents: Contents }> {
  const rules = await rulesFor(context, draft.layers);
  if (draft.unreadSince !== undefined) await contentsOf(context, draft, rules);
  for (const layer of draft.layers) {
    if (layer.method === "copy") await refreshCopy(context, layer, layerScope(layer, draft, rules));
    else refreshOverlay(layer);
  }
  markUnread(draft);
  const watch = watchSize(context, draft);
  const signal = context.signal ? AbortSignal.any([context.signal, watch.signal]) : watch.signal;
  const outcome = await work(contextWith(context, { signal })).finally(watch.stop);
  if (watch.signal.aborted) {
    context.interaction.notice(`It was stopped, because the draft grew past ${byteSize(diskLimit(context))} (drafts.maxBytes).`);
  }
  return { outcome, contents: await contentsOf(context, draft, rules) };
}
