// A program written against the first release. Add to it, but never change a line.
import { openSkillmoat, SkillmoatError } from "skillmoat";
import type { ApplyOptions, RunOptions, RunResult, SkillInfo, SkillList, Skillmoat, SkillmoatOptions, UndoResult } from "skillmoat";

const options: SkillmoatOptions = { workspace: ".", agent: "main", session: "s", env: {}, cwd: ".", onNotice: (message) => message.trim() };
const moat: Skillmoat = await openSkillmoat(options);

const listing: SkillList = await moat.skills.list({ eligible: true });
const info: SkillInfo = await moat.skills.info("download_archiver");
const applyOptions: ApplyOptions = { expect: 3, allowDestructive: false, noSandbox: false };
const runOptions: RunOptions = { ...applyOptions, apply: false };
const preview: RunResult = await moat.run("download_archiver", { target_dir: "." }, runOptions);
const id: string = preview.run?.id ?? "";
const applied: RunResult = await moat.apply(id, applyOptions);
const undone: UndoResult = await moat.undo(id);

export const texts: (string | undefined)[] = [
  listing.workspaceDir,
  listing.skills[0]?.missing.bins[0],
  listing.problems[0]?.hint,
  info.shadows[0],
  applied.run?.sandbox,
  undone.errors[0]?.reason,
  (await moat.skills.prompt()).prompt,
  (await moat.skills.read("a", "b")).content,
  (await moat.skills.check()).notReady[0]?.fix,
  (await moat.runs.list({ skill: "a", limit: 1 })).runs[0]?.startedAt,
  (await moat.runs.show(id)).stderr,
  await moat.withSkillEnv("a", () => "result"),
  await moat.invoke("approvals.list", {}).then(String, (error) => (error instanceof SkillmoatError ? error.code + error.hint : "")),
];

// @ts-expect-error The types are real ones, not `any`.
export const wrong: number = listing.workspaceDir;

await moat.close();
