import fc from "fast-check";
import { expect, it } from "vitest";
import { blockedPaths, pathsToApply, treeOf } from "../../console/drafts/tree.js";
import { chooseDifferences } from "../../src/runs/drafts/differences.js";

const FOLDERS = ["/p", "/q/r"];
const anyPath = fc
  .tuple(fc.constantFrom(...FOLDERS), fc.array(fc.constantFrom("a", "b", "ab"), { minLength: 1, maxLength: 3 }))
  .map(([folder, parts]) => [folder, ...parts].join("/"));
const anyChanges = fc.uniqueArray(
  fc.record({ path: anyPath, from: fc.option(anyPath, { nil: undefined }), isExcluded: fc.boolean() }),
  { selector: ({ path }) => path, minLength: 1 },
);

it("names paths that apply every ticked change and no change that was unticked", () => {
  const property = fc.property(anyChanges, (changes) => {
    const blocked = blockedPaths(
      changes,
      changes.filter(({ isExcluded }) => isExcluded),
    );
    const only = pathsToApply(treeOf(FOLDERS, changes), blocked);
    const file = { kind: "file" };
    const differences = changes.map((change) => ({
      path: change.path,
      before: null,
      after: file,
      movedFrom: change.from && { path: change.from, before: file },
      change,
    }));
    const applied = chooseDifferences(differences, only).chosen.map(({ change }) => change);
    expect(applied.filter(({ isExcluded }) => isExcluded)).toEqual([]);
    expect(applied).toEqual(expect.arrayContaining(changes.filter(({ path }) => !blocked.has(path))));
  });
  fc.assert(property, { seed: 16, numRuns: 500 });
});

it("shows folders first, and a chain of folders as one", () => {
  const tree = treeOf(["/p"], [{ path: "/p/z.txt" }, { path: "/p/a/b/c/1" }, { path: "/p/a/b/c/2" }]);
  expect(tree.map(({ name, children }) => [name, children.length])).toEqual([
    ["a/b/c", 2],
    ["z.txt", 0],
  ]);
});
