import { msg } from "../../core/base/message.js";
import { realPathOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { ownValue } from "../../core/base/records.js";
import { MAX_CONFIG_BYTES } from "../../core/config/config-file.js";
import type { Settings } from "../../core/config/settings.js";
import { parseTrustedFolders } from "../../core/config/trust.js";
import type { Context } from "../../core/context/context.js";
import { editConfig } from "../../core/context/edit-config.js";
import { permissionId } from "../../guard/audit/permission-use.js";
import { forgetSessionsOfFolder } from "../../runs/drafts/sessions.js";
import { trustFolder } from "../config/trust.js";
import type { Permission } from "./permission.js";

async function revokeDraftFolder(context: Context, agent: string, folder: string): Promise<void> {
  await editConfig(context, ["drafts", "folders", agent], ({ config }: Settings) =>
    (ownValue(config.drafts?.folders, agent) ?? []).filter((other) => other !== folder),
  );
  forgetSessionsOfFolder(context.store, agent, realPathOf(folder));
}

export function draftFolders(context: Context): Permission[] {
  return Object.entries(context.config.drafts?.folders ?? {}).flatMap(([agent, folders]) =>
    folders.map((folder) => ({
      id: permissionId("draft folder", agent, folder),
      kind: "folder",
      agent,
      skill: null,
      message: msg`Read ${folder} and work on a draft of it`,
      requestKind: "path",
      revoke: () => revokeDraftFolder(context, agent, folder),
    })),
  );
}

export function trustedFolders(context: Context): Permission[] {
  const { trustFile } = context.locations;
  return parseTrustedFolders(readTextIfPresent(trustFile, MAX_CONFIG_BYTES), trustFile).map((folder) => ({
    id: permissionId("trust", folder),
    kind: "trust",
    agent: null,
    skill: null,
    message: msg`Use ${folder} as a workspace and load its skills`,
    revoke: () => trustFolder(context, { dir: folder, remove: true }),
  }));
}
