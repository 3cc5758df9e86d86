import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { has } from "../support/parts.js";
import { openHost } from "./support/host-box.js";
import { HOSTS_UNDER_TEST } from "./support/host-set-ups.js";

for (const name of HOSTS_UNDER_TEST) {
  test.skipIf(!has("bubblewrap", name))(`${name} follows the scripted model, with no network but loopback`, async () => {
    const box = await openHost(name);
    const seen = path.join(box.project, "interfaces");
    await box.run([box.host.shell(`tail -n +3 /proc/net/dev | cut -d: -f1 > ${seen}`)]);
    expect(fs.readFileSync(seen, "utf8").trim()).toBe("lo");
  });
}
