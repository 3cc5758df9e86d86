// Preloaded into the built command (node -r) to put a fault at a chosen place. The calls themselves stay real.
const fs = require("node:fs");

const CHANGES = [
  "linkSync",
  "unlinkSync",
  "renameSync",
  "mkdirSync",
  "rmdirSync",
  "rmSync",
  "writeFileSync",
  "fsyncSync",
  "symlinkSync",
  "chmodSync",
  "lutimesSync",
];
const { KILL_AT, COUNT_CHANGES, NO_HARD_LINKS, ARRIVE_BEFORE_LINK } = process.env;

if (process.env.CLOCK_SHIFT_DAYS) {
  const shift = Number(process.env.CLOCK_SHIFT_DAYS) * 86_400_000;
  const RealDate = Date;
  globalThis.Date = class extends RealDate {
    constructor(...parts) {
      super(...(parts.length > 0 ? parts : [RealDate.now() + shift]));
    }
    static now() {
      return RealDate.now() + shift;
    }
  };
}

if (NO_HARD_LINKS) {
  fs.linkSync = () => {
    throw Object.assign(new Error("EPERM: operation not permitted, link"), { code: "EPERM", syscall: "link" });
  };
}

if (ARRIVE_BEFORE_LINK) {
  const link = fs.linkSync;
  fs.linkSync = (from, to) => {
    if (to.endsWith(ARRIVE_BEFORE_LINK)) fs.writeFileSync(to, "arrived meanwhile");
    return link(from, to);
  };
}

if (KILL_AT || COUNT_CHANGES) {
  let count = 0;
  if (COUNT_CHANGES) process.on("exit", () => fs.writeSync(2, `changes: ${count}\n`));
  for (const name of CHANGES) {
    const real = fs[name];
    fs[name] = (...args) => {
      if (++count === Number(KILL_AT)) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }
}
