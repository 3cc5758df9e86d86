import { expect, it } from "vitest";
import { TOOLS_IMAGE, toolsRootFs } from "../support/images.js";
import { podWorld } from "./world.js";

it.each(["BusyBox", "bash"])("refuses a cluster that does not enforce the policy, as %s finds", async (tool) => {
  const world = await podWorld({ sandbox: { workspaceAccess: "rw", docker: tool === "bash" ? { image: TOOLS_IMAGE } : {} } });
  if (tool === "bash") world.cluster.addImage(TOOLS_IMAGE, toolsRootFs);
  expect(world.sh("touch ran")).toMatchObject({
    status: "denied",
    reason: expect.stringMatching(/does not enforce NetworkPolicy.*reached 10\.88\.0\.1:10250/),
    hint: expect.stringContaining("network plugin"),
  });
  expect(world.cluster.containers()).toEqual([]);
  if (tool === "bash") expect(world.json("sandbox", "explain")).toMatchObject({ available: false });
});
