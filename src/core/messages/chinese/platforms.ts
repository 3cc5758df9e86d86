/** The sandbox image, and what differs on Windows and macOS. */
export const PLATFORMS = {
  "Build it: skillmoat sandbox build": "请构建它：skillmoat sandbox build",
};
