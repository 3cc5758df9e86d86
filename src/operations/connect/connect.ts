import path from "node:path";
import { hostConfig, serverEntry } from "../../agents/hosts/entry.js";
import { changeEntry } from "../../agents/hosts/register.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import { allowPaths } from "../../runs/typed/requests.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { connect } from "./operations.js";

const ARCHIVER = "download_archiver";

async function agrees({ interaction }: Context, folder: string): Promise<boolean> {
  if (!statOf(folder)?.isDirectory()) return false;
  const message = `Let agents preview ${ARCHIVER} in ${folder} without asking? Moving files will still need your approval.`;
  return (await interaction.ask?.({ message, choices: ["yes", "no"] })) === "yes";
}

async function offerDownloads(context: Context, input: InputOf<typeof connect>): Promise<ResultOf<typeof connect>["downloads"]> {
  const folder = path.join(context.host.homeDir, "Downloads");
  const allowed = (context.config.skills?.entries?.[ARCHIVER]?.paths ?? []).some((place) =>
    isInside(realPathOf(place), realPathOf(folder)),
  );
  if (allowed || input.remove || input.dryRun || !(input.allowDownloads ?? (await agrees(context, folder))))
    return { path: folder, allowed };
  await allowPaths(context, ARCHIVER, [folder]);
  return { path: folder, allowed: true };
}

export async function connectHost(context: Context, input: InputOf<typeof connect>): Promise<ResultOf<typeof connect>> {
  const { host, remove = false, dryRun = false, serverOptions = [] } = input;
  const config = hostConfig(context, host, input.scope);
  const { file, scope } = config;
  const change = await withPathLocks(context.store, [realPathOf(file)], async () =>
    changeEntry(
      context,
      config,
      (existing) => (remove ? undefined : serverEntry(context, config, serverOptions, existing)),
      dryRun,
    ),
  );
  if (change.changed && !dryRun) {
    appendEvent(context, {
      action: remove ? "host.disconnect" : "host.connect",
      outcome: "done",
      subject: host,
      details: { file },
    });
  }
  return { host, scope, file, dryRun, ...change, downloads: await offerDownloads(context, input) };
}
