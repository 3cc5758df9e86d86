import type { Context } from "../core/context/context.js";
import type { CatalogOperation } from "./catalog.js";
import type { InputOf, Operation, ResultOf } from "./operation.js";

type Handler<O extends Operation> = (context: Context, input: InputOf<O>) => ResultOf<O> | Promise<ResultOf<O>>;

/**
 * What runs each operation. The compiler checks that every operation has a handler that fits its schemas.
 * Each is imported on first use, so that a command loads no other command's code.
 */
const HANDLERS: { [O in CatalogOperation as O["id"]]: () => Promise<Handler<O>> } = {
  "approvals.check": async () => (await import("./approvals/check.js")).checkCommand,
  "approvals.list": async () => (await import("./approvals/requests.js")).listRequests,
  "approvals.show": async () => (await import("./approvals/requests.js")).showRequest,
  "approvals.resolve": async () => (await import("./approvals/requests.js")).resolveRequest,
  "approvals.rules.list": async () => (await import("./approvals/rules.js")).listRules,
  "approvals.rules.add": async () => (await import("./approvals/rules.js")).addRule,
  "approvals.rules.remove": async () => (await import("./approvals/rules.js")).removeRule,
  "approvals.get": async () => (await import("./approvals/document.js")).getDocument,
  "approvals.set": async () => (await import("./approvals/document.js")).setDocument,
  "approvals.import": async () => (await import("./approvals/document.js")).importDocument,

  "audit.list": async () => (await import("./audit/read.js")).listAudit,
  "audit.usage": async () => (await import("./audit/read.js")).showUsage,
  "audit.verify": async () => (await import("./audit/read.js")).verifyAudit,

  "skills.new": async () => (await import("./authoring/new.js")).newSkill,
  "skills.lint": async () => (await import("./authoring/lint.js")).lintSkills,
  "skills.test": async () => (await import("./authoring/test.js")).testSkill,

  "config.get": async () => (await import("./config/read.js")).getSetting,
  "config.validate": async () => (await import("./config/read.js")).validateSettings,
  "config.set": async () => (await import("./config/edit.js")).setSetting,
  "config.unset": async () => (await import("./config/edit.js")).unsetSetting,
  trust: async () => (await import("./config/trust.js")).trustFolder,

  connect: async () => (await import("./connect/connect.js")).connectAgentHost,
  "hosts.check": async () => (await import("./connect/connect.js")).checkAgentHost,

  doctor: async () => (await import("./doctor/doctor.js")).runDoctor,

  exec: async () => (await import("./exec/run.js")).runCommand,
  try: async () => (await import("./exec/try.js")).tryOnDraft,

  "gateway.info": async () => (await import("./gateway/info.js")).showInfo,
  "agents.list": async () => (await import("./gateway/info.js")).listAgents,
  "gateway.tokens.create": async () => (await import("./gateway/tokens.js")).create,
  "gateway.tokens.list": async () => (await import("./gateway/tokens.js")).list,
  "gateway.tokens.revoke": async () => (await import("./gateway/tokens.js")).revoke,
  "gateway.link": async () => (await import("./gateway/tokens.js")).link,

  "hub.token.create": async () => (await import("./hub/administer.js")).createHubToken,
  "hub.token.list": async () => (await import("./hub/administer.js")).listHubTokens,
  "hub.token.revoke": async () => (await import("./hub/administer.js")).revokeHubTokens,
  "hub.block": async () => (await import("./hub/administer.js")).block,
  "hub.unblock": async () => (await import("./hub/administer.js")).unblock,
  "hub.rescan": async () => (await import("./hub/administer.js")).rescan,
  "skills.publish": async () => (await import("./hub/publish.js")).publishSkill,
  "skills.pin-key": async () => (await import("./hub/pin-key.js")).pinRegistryKey,

  "skills.deps": async () => (await import("./install/deps.js")).installDependencies,
  "skills.setup": async () => (await import("./install/environment.js")).setUpSkill,
  scan: async () => (await import("./install/scan.js")).scanPaths,
  "skills.waive": async () => (await import("./install/waive.js")).waive,
  "skills.search": async () => (await import("./install/search.js")).search,
  "skills.stage": async () => (await import("./install/install.js")).stage,
  "skills.install": async () => (await import("./install/install.js")).install,
  "skills.update": async () => (await import("./install/update.js")).update,
  "skills.installed": async () => (await import("./install/installed.js")).listInstalled,
  "skills.outdated": async () => (await import("./install/outdated.js")).listOutdated,
  "skills.sync": async () => (await import("./install/update.js")).sync,
  "skills.uninstall": async () => (await import("./install/remove.js")).uninstall,
  "skills.rollback": async () => (await import("./install/remove.js")).rollback,
  "skills.verify": async () => (await import("./install/verify.js")).verify,

  "nodes.list": async () => (await import("./nodes/pairing.js")).list,
  "nodes.approve": async () => (await import("./nodes/pairing.js")).approve,
  "nodes.revoke": async () => (await import("./nodes/pairing.js")).revoke,

  "permissions.list": async () => (await import("./permissions/permissions.js")).listPermissions,
  "permissions.revoke": async () => (await import("./permissions/permissions.js")).revokePermission,

  "runs.files": async () => (await import("./runs/files.js")).listFiles,
  "runs.file-diffs": async () => (await import("./runs/files.js")).showDiffs,
  "runs.picture": async () => (await import("./runs/files.js")).showPicture,
  run: async () => (await import("./runs/act.js")).runTypedSkill,
  "runs.apply": async () => (await import("./runs/apply.js")).applyPreviewed,
  "runs.undo": async () => (await import("./runs/undo.js")).undoApplied,
  "runs.diff": async () => (await import("./runs/drafts.js")).showDiff,
  "runs.discard": async () => (await import("./runs/drafts.js")).discard,
  "runs.list": async () => (await import("./runs/history.js")).listRecords,
  "runs.show": async () => (await import("./runs/history.js")).showRecord,

  "sandbox.build": async () => (await import("./sandbox/build.js")).buildImage,
  "sandbox.explain": async () => (await import("./sandbox/explain.js")).explainSandbox,
  "sandbox.list": async () => (await import("./sandbox/upkeep.js")).list,
  "sandbox.recreate": async () => (await import("./sandbox/upkeep.js")).recreate,
  "sandbox.prune": async () => (await import("./sandbox/upkeep.js")).prune,

  "skills.match": async () => (await import("./search/match.js")).matchOne,
  "skills.match-batch": async () => (await import("./search/match.js")).matchMany,

  "secrets.set": async () => (await import("./secrets/stored.js")).setSecret,
  "secrets.list": async () => (await import("./secrets/stored.js")).listSecrets,
  "secrets.unset": async () => (await import("./secrets/stored.js")).unsetSecret,
  "skills.grant": async () => (await import("./secrets/grant.js")).grantSkill,

  "sessions.list": async () => (await import("./sessions/sessions.js")).listSaved,
  "sessions.show": async () => (await import("./sessions/sessions.js")).showSaved,
  "sessions.end": async () => (await import("./sessions/sessions.js")).endSession,

  "skills.browse": async () => (await import("./skills/browse.js")).browseSkills,
  "skills.details": async () => (await import("./skills/details.js")).showDetails,
  "skills.file": async () => (await import("./skills/details.js")).showFile,
  "skills.list": async () => (await import("./skills/list.js")).listSkills,
  "skills.info": async () => (await import("./skills/inspect.js")).describeSkill,
  "skills.check": async () => (await import("./skills/inspect.js")).checkSkills,
  "skills.prompt": async () => (await import("./skills/prompt.js")).skillsPromptFor,
  "skills.read": async () => (await import("./skills/read.js")).readSkill,
  "skills.link": async () => (await import("./skills/link.js")).linkSkill,
  "skills.enable": async () => (await import("./skills/switch.js")).enableSkill,
  "skills.disable": async () => (await import("./skills/switch.js")).disableSkill,

  "workshop.propose-create": async () => (await import("./workshop/proposals.js")).createProposal,
  "workshop.propose-update": async () => (await import("./workshop/proposals.js")).updateProposal,
  "workshop.revise": async () => (await import("./workshop/proposals.js")).reviseProposal,
  "workshop.list": async () => (await import("./workshop/proposals.js")).listProposals,
  "workshop.inspect": async () => (await import("./workshop/proposals.js")).inspectProposal,
  "workshop.apply": async () => (await import("./workshop/proposals.js")).applyReviewed,
  "workshop.reject": async () => (await import("./workshop/proposals.js")).rejectProposal,
  "workshop.quarantine": async () => (await import("./workshop/proposals.js")).quarantineProposal,
};

export async function loadHandler<O extends Operation>(operation: O): Promise<Handler<O>> {
  const load: () => Promise<unknown> = HANDLERS[operation.id as CatalogOperation["id"]];
  return (await load()) as Handler<O>;
}
