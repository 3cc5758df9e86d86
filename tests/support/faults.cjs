// Preloaded into the built command (node -r) to put a fault at a chosen place. The calls themselves stay real.
const fs = require("node:fs");
const Module = require("node:module");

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
const { KILL_AT, COUNT_CHANGES, NO_KOFFI, NO_RENAMEAT2, NO_HARD_LINKS, ARRIVE_BEFORE_MOVE, SAVE_DURING_MOVE, SAVE_AFTER_COPY } =
  process.env;

/** The one change that does not go through `fs`. It takes (folder, name, folder, name, flags). */
const native = { renameat2: (real, ...args) => real(...args) };
const pathOf = (folder, name) => (folder < 0 ? name : `/proc/self/fd/${folder}/${name}`);
const load = Module._load;
Module._load = (request, ...rest) => {
  const loaded = load(request, ...rest);
  if (!request.startsWith("@koromix/koffi-linux")) return loaded;
  if (NO_KOFFI) throw new Error(`Cannot find module '${request}'`);
  const func = (prototype) => {
    const real = loaded.load(null).func(prototype);
    if (!prototype.includes("renameat2")) return real;
    return (...args) => (NO_RENAMEAT2 || NO_HARD_LINKS ? -1 : native.renameat2(real, ...args));
  };
  return { load: () => ({ func }) };
};

/** Calls `hook` with the arguments of each call, just before it. */
function before(owner, name, hook) {
  const real = owner[name];
  owner[name] = (...args) => {
    hook(...args);
    return real(...args);
  };
}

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

if (ARRIVE_BEFORE_MOVE) {
  const arrive = (to) => to.endsWith(ARRIVE_BEFORE_MOVE) && !fs.existsSync(to) && fs.writeFileSync(to, "arrived meanwhile");
  before(fs, "linkSync", (_from, to) => arrive(to));
  before(native, "renameat2", (_real, _fromFolder, _from, toFolder, to) => arrive(pathOf(toFolder, to)));
}

/** As editors save: a new file takes the name. */
function save(file) {
  fs.writeFileSync(`${file}~`, "saved meanwhile");
  fs.renameSync(`${file}~`, file);
}

if (SAVE_DURING_MOVE) {
  // Just before the move's last system call.
  const saveIfNamed = (file) => String(file).endsWith(SAVE_DURING_MOVE) && save(file);
  before(fs, "unlinkSync", saveIfNamed);
  before(native, "renameat2", (_real, fromFolder, from) => saveIfNamed(pathOf(fromFolder, from)));
}

if (SAVE_AFTER_COPY) {
  // While a move to another disk flushes the folder of its finished copy.
  const isOtherDisksFolder = (stats) => stats.isDirectory() && stats.dev !== fs.statSync(SAVE_AFTER_COPY).dev;
  before(fs, "fsyncSync", (descriptor) => isOtherDisksFolder(fs.fstatSync(descriptor)) && save(SAVE_AFTER_COPY));
}

if (KILL_AT || COUNT_CHANGES) {
  let count = 0;
  if (COUNT_CHANGES) process.on("exit", () => fs.writeSync(2, `changes: ${count}\n`));
  const countChange = () => ++count === Number(KILL_AT) && process.kill(process.pid, "SIGKILL");
  for (const name of CHANGES) before(fs, name, countChange);
  before(native, "renameat2", countChange);
}
