import { createHash } from "node:crypto";
import { zipSync } from "fflate";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");
export const zipOf = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))));
