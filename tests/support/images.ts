// Images made of this machine's own programs, since the tests pull none.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { findProgram } from "../../src/core/base/find-program.js";
import { writeFiles } from "./temp.js";

export const TOOLS_IMAGE = "localhost/skillmoat-tools:latest";

const PYTHON_PARTS = `import glob, pip, sysconfig
print(sysconfig.get_path("stdlib"), *glob.glob(pip.__path__[0] + "*"))`;
const TOOLS =
  "sh bash sleep cat dd tar find xargs stat rm mkdir chmod env grep head rev wc ls cp mv id touch ln curl git python3";

/** Gives the root file system as a tar file in `folder`. */
export function busyboxRootFs(folder) {
  const root = writeFiles(path.join(folder, "rootfs"), {
    "tmp/": "",
    "etc/passwd": "root:x:0:0::/tmp:/bin/sh\n",
    "bin/only-in-image": "#!/bin/sh\necho from the image\n",
  });
  const busybox = findProgram("busybox", process.env);
  fs.copyFileSync(busybox, path.join(root, "bin/busybox"));
  for (const applet of execFileSync(busybox, ["--list"], { encoding: "utf8" }).trim().split("\n")) {
    if (applet !== "busybox") fs.symlinkSync("busybox", path.join(root, "bin", applet));
  }
  execFileSync("tar", ["-C", root, "-cf", `${root}.tar`, "."]);
  return `${root}.tar`;
}

/** The same with Debian's tools, Python and this Node. `extra` names further files and folders, by their paths inside, and `addons` need libraries. */
export function toolsRootFs(folder, extra = {}, addons = []) {
  const python = execFileSync("/usr/bin/python3", ["-c", PYTHON_PARTS], { encoding: "utf8" }).trim().split(" ");
  const programs = TOOLS.split(" ").map((name) => `/usr/bin/${name}`);
  const extensions = fs.readdirSync(`${python[0]}/lib-dynload`).map((name) => `${python[0]}/lib-dynload/${name}`);
  const linked = execFileSync("ldd", [process.execPath, ...programs, ...extensions, ...addons], { encoding: "utf8" });
  const libraries = new Set(linked.match(/\/\S+(?= \(0x)/g));
  const root = path.join(folder, "links");
  for (const [inside, file] of Object.entries({ "bin/sh": "/bin/sh", "usr/bin/node": process.execPath, ...extra })) {
    fs.mkdirSync(path.dirname(path.join(root, inside)), { recursive: true });
    fs.symlinkSync(file, path.join(root, inside));
  }
  const archive = path.join(folder, "tools.tar");
  const contents = [...programs, ...libraries, ...python, "/etc/ssl/certs/ca-certificates.crt"].map((file) => file.slice(1));
  const sources = ["-C", "/", ...contents, "-C", root, ...fs.readdirSync(root)];
  execFileSync("tar", ["-chf", archive, "--exclude=test", "--exclude=config-3*", ...sources]);
  return archive;
}
