import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { isInside, realPathOf, statOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { MAX_CONFIG_BYTES } from "../../core/config/config-file.js";
import { parseTrustedFolders, saveTrustedFolders } from "../../core/config/trust.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";
import { withPathLocks } from "../../core/store/locks.js";
import { appendEvent } from "../../guard/audit/events.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { trust } from "./operations.js";

export function trustFolder(
  context: Context,
  { dir = ".", remove = false }: InputOf<typeof trust>,
): Promise<ResultOf<typeof trust>> {
  const { homeDir } = context.machine;
  const { trustFile } = context.locations;
  const folder = realPathOf(callerPath(context, dir));
  if (!remove && !statOf(folder)?.isDirectory()) {
    throw invalid("folder_not_found", msg`${folder} is not a folder.`, "Name the project folder that holds skills/.");
  }
  if (!remove && isInside(folder, realPathOf(homeDir))) {
    context.interaction.notice(
      `${folder} holds all your files, and is now the workspace wherever you are in it. Prefer one project.`,
    );
  }
  return withPathLocks(context.store, [trustFile], () => {
    const others = parseTrustedFolders(readTextIfPresent(trustFile, MAX_CONFIG_BYTES), trustFile).filter(
      (path) => path !== folder,
    );
    const folders = remove ? others : [...others, folder];
    saveTrustedFolders(trustFile, folders);
    appendEvent(context, { action: remove ? "trust.remove" : "trust", outcome: "done", subject: folder });
    return { path: folder, trusted: !remove, folders };
  });
}
