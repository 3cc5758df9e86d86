// The operations that give a page single files.
import fs from "node:fs";
import { expect, it } from "vitest";
import { hasBubblewrap } from "../support/engines.js";
import { startGateway } from "../support/gateway.js";
import { createWorld, skillMd } from "../support/world.js";

const PICTURE = "GIF89a and more";

it.skipIf(!hasBubblewrap)("gives the operator a draft's pictures, and nothing that a link or a path leads to", async () => {
  const world = createWorld({ files: { "p/old.gif": PICTURE, "p/same.gif": PICTURE, "private/old.gif": `${PICTURE}, private` } });
  const command = `echo more >>old.gif; ln -s ${world.at("private/old.gif")} link.gif; echo '<svg/>' >fake.gif`;
  const { id } = world.json("try", "--folder", "p", "--command", command).draft;
  const gateway = await startGateway(world);
  const ask = async (file, side, token) =>
    (await gateway.post("runs/picture", { id, path: `${world.root}/${file}`, side }, token)).json;
  expect(await ask("p/old.gif", "before")).toEqual({ mediaType: "image/gif", base64: btoa(PICTURE) });
  expect((await ask("p/old.gif", "after")).base64).toBe(btoa(`${PICTURE}more\n`));
  for (const file of ["p/link.gif", "p/same.gif", "private/old.gif", "p/../private/old.gif"])
    expect((await ask(file, "after")).error.code, file).toBe("not_in_draft");
  expect((await ask("p/fake.gif", "after")).error.code).toBe("not_a_picture");
  const { token } = world.json("gateway", "token", "create", "agent");
  expect((await ask("p/old.gif", "after", token)).error.code).toBe("operator_only");

  fs.rmSync(world.at("p/old.gif"));
  fs.symlinkSync(world.at("private/old.gif"), world.at("p/old.gif"));
  expect(await ask("p/old.gif", "before")).not.toHaveProperty("base64");
});

it("gives a skill's own files, and none outside its folder", async () => {
  const world = createWorld({ files: { "ws/skills/doc/SKILL.md": skillMd("doc"), "ws/private.txt": "private" } });
  fs.symlinkSync(world.at("ws/private.txt"), world.at("ws/skills/doc/link.txt"));
  const gateway = await startGateway(world);
  const ask = async (file) => (await gateway.post("skills/file", { name: "doc", file })).json;
  expect(await ask("SKILL.md")).toEqual({ content: skillMd("doc") });
  for (const file of ["../../private.txt", world.at("ws/private.txt"), "link.txt"])
    expect(await ask(file), file).toHaveProperty("error");
});
