// A skill that makes its own changes makes them in a draft, which is then checked and applied like any other.

import fs from "node:fs";
import path from "node:path";
import { errnoOf, messageOf } from "../../core/base/errors.js";
import { realPathOf, statOf } from "../../core/base/paths.js";
import { isRecord } from "../../core/base/records.js";
import { removeTree } from "../../core/base/remove-tree.js";
import type { Context } from "../../core/context/context.js";
import { typedBackend } from "../../guard/sandbox/backends/backends.js";
import { statIfReachable } from "../../guard/sandbox/profile/path-rules.js";
import { sandboxesTypedSkills } from "../../guard/sandbox/profile/settings.js";
import { hostsOf } from "../../guard/secrets/grants.js";
import type { TypedSkill } from "../../skills/format/skill.js";
import { applyDifferences, assertApplicable } from "../drafts/apply-differences.js";
import { listChanges } from "../drafts/changes.js";
import { copyLimits, DRAFT_TOO_LARGE } from "../drafts/copy-layer.js";
import type { Layer } from "../drafts/draft.js";
import { addLayer, loadDraft, mountedPart } from "../drafts/draft.js";
import { outermost } from "../drafts/folders.js";
import { keepWithheld } from "../drafts/withheld.js";
import type { Contents } from "../drafts/work.js";
import { chooseMethod, workOnDraft } from "../drafts/work.js";
import type { Run } from "../records/records.js";
import { finishRun } from "../records/records.js";
import type { RunError, SkillResult } from "../records/result.js";
import { errorResult, errorsOf, expectationError, itemsOf, resultOutcome } from "../records/result.js";
import { draftFolder } from "../records/run-folders.js";
import { namedPaths } from "./inputs.js";
import { excessError } from "./listed-paths.js";
import { proposalOf } from "./plan.js";
import { outputErrors } from "./protocol.js";
import { isDone } from "./reported-moves.js";
import type { Answered, Start } from "./start-skill.js";
import { startSkill } from "./start-skill.js";
import type { WriteScope } from "./write-scope.js";

/** The errors that an overlay gives for renaming a real folder, or writing a file of another group. */
const OVERLAY_FAULT = /EXDEV|cross-device|EOVERFLOW|value too large for defined data type/i;

type LayerPlan = Pick<Layer, "folder" | "only">;

/** Each folder input gets a layer. An input that is a file, or does not exist yet, gets an `only` layer on its nearest folder. */
function planLayers(roots: readonly string[]): LayerPlan[] {
  const plans = new Map<string, LayerPlan>();
  for (const root of outermost(roots)) {
    let folder = root;
    while (!statOf(folder)?.isDirectory()) folder = path.dirname(folder);
    plans.set(folder, folder === root ? { folder } : { folder, only: [...(plans.get(folder)?.only ?? []), root] });
  }
  return [...plans.values()];
}

function usesNetwork(context: Context, skill: TypedSkill): boolean {
  return skill.manifest.permissions.network || hostsOf(context, skill).length > 0;
}

/** Whether an overlay suits this run. An overlay copies each file that is moved, and can't rename a folder. */
function suitsOverlay(context: Context, skill: TypedSkill, run: Run, listed: readonly string[] | undefined): boolean {
  const sources = (listed ?? []).flatMap((file) => (run.roots.includes(file) ? [] : (statIfReachable(file) ?? [])));
  const bytes = sources.reduce((sum, stats) => sum + stats.size, 0);
  const isLinked = namedPaths(skill, run.inputs).some((file) => realPathOf(file) !== file);
  // If the overlay makes a skill fail, it is run again on a copy. A skill with network access must never run twice, so it starts
  // on a copy unless its preview listed the files.
  const mayFailOnOverlay = listed === undefined ? usesNetwork(context, skill) : sources.some((stats) => stats.isDirectory());
  return !isLinked && !mayFailOnOverlay && bytes <= copyLimits(context).bytes;
}

export function canDraft(context: Context, skill: TypedSkill, run: Run, noSandbox: boolean): boolean {
  if (noSandbox || !sandboxesTypedSkills(context) || !typedBackend(context).canMount || run.roots.length === 0) return false;
  const isLinkToFile = (file: string): boolean => statOf(file, "link")?.isSymbolicLink() === true && !statOf(file)?.isDirectory();
  return (
    !namedPaths(skill, run.inputs).some(isLinkToFile) &&
    planLayers(run.roots).every(({ folder }) => folder !== path.parse(folder).root)
  );
}

async function runOnDraft(
  context: Context,
  skill: TypedSkill,
  run: Run,
  start: Start,
  mayOverlay: boolean,
): Promise<{ outcome: Answered; contents: Contents }> {
  removeTree(draftFolder(context, run.id));
  const draft = loadDraft(context, run.id);
  for (const plan of planLayers(run.roots)) {
    const method = mayOverlay && !plan.only ? await chooseMethod(context, typedBackend(context), plan.folder) : "copy";
    addLayer(draft, { ...plan, method, isGitDir: false });
  }
  const done = await workOnDraft(context, draft, (watched) => {
    // The skill may expect the folder of an output file to exist. Such folders are not applied if they stay empty.
    for (const { folder, files, only = [] } of draft.layers) {
      for (const input of only) fs.mkdirSync(files + path.dirname(input).slice(folder.length), { recursive: true });
    }
    return startSkill(watched, skill, run, { ...start, layers: draft.layers.map(mountedPart) });
  });
  const wasTripped = draft.layers.some(({ method }) => method === "overlay") && OVERLAY_FAULT.test(JSON.stringify(done.outcome));
  return wasTripped && !usesNetwork(context, skill) ? runOnDraft(context, skill, run, start, false) : done;
}

function objections(skill: TypedSkill, run: Run, result: SkillResult, { applied }: Contents, bounds: Bounds): RunError[] {
  const touched = applied.flatMap(({ path: file, movedFrom }) => (movedFrom ? [movedFrom.path, file] : [file]));
  const tripped =
    (bounds.listed && excessError(bounds.listed, touched)) ??
    expectationError(listChanges(applied, run.roots).length, bounds.expect);
  if (tripped) return [tripped];
  const named = itemsOf(result).flatMap((item) => (isRecord(item) && isDone(item) ? (proposalOf(item) ?? []) : []));
  const strays = named.flatMap(({ source, target }) =>
    target === undefined
      ? []
      : ([source, target].map((file) => bounds.writeScope.objection(bounds.writeScope.locate(file))).find(Boolean) ?? []),
  );
  return [...strays.filter(({ reason }) => reason === "outside_inputs"), ...outputErrors(skill.manifest.outputs, result)];
}

export interface Bounds {
  writeScope: WriteScope;
  listed: string[] | undefined;
  expect: number | undefined;
}

/** Returns undefined, with nothing changed, if the draft would have to copy too much. The caller holds the locks. */
export async function applyDrafted(
  context: Context,
  skill: TypedSkill,
  run: Run,
  start: Start,
  bounds: Bounds,
): Promise<SkillResult | undefined> {
  const { store } = context;
  const stop = (result: SkillResult): SkillResult => {
    run.appliedAt = Date.now();
    finishRun(store, run, resultOutcome(result) === "refused" ? "refused" : "failed", { result });
    return result;
  };
  try {
    const { outcome, contents } = await runOnDraft(context, skill, run, start, suitsOverlay(context, skill, run, bounds.listed));
    run.wasDrafted = true;
    if ("error" in outcome) return stop(errorResult([outcome.error], false));
    if (outcome.result.status === "error") {
      if (contents.applied.length > 0)
        context.interaction.notice(`${skill.name} reported an error, so none of its changes were applied.`);
      return stop(outcome.redact(outcome.result));
    }
    const errors = objections(skill, run, outcome.result, contents, bounds);
    if (errors.length > 0) return stop(errorResult(outcome.redact(errors), false));

    const held = contents.withheld.map(({ path: file, reason }) => ({
      file,
      reason: "protected_path",
      message: `${file} was left out: ${reason}.`,
    }));
    // A move or a removal that was only partly done would be worse than none.
    if (contents.held.some(({ before, after }) => before !== null && after === null)) {
      const message = `${skill.name} would move or remove something that must stay, so nothing was changed.`;
      return stop(errorResult(outcome.redact([{ reason: "guard_tripped", message }, ...held]), false));
    }

    await assertApplicable(run, contents.applied);
    const journal = await applyDifferences(context, run, contents.draft, contents.applied);
    await keepWithheld(context, run, contents.held);
    const result = outcome.redact(
      held.length === 0
        ? outcome.result
        : { ...outcome.result, status: "partial", errors: [...errorsOf(outcome.result), ...held] },
    );
    finishRun(store, run, result.status === "partial" ? "partial" : "applied", { result, ...journal });
    return result;
  } catch (error) {
    if (errnoOf(error) !== DRAFT_TOO_LARGE) throw error;
    context.interaction.notice(`${messageOf(error)} So ${skill.name} changes the real files itself, and undo is best effort.`);
    return undefined;
  } finally {
    removeTree(draftFolder(context, run.id));
  }
}
