// Whole jobs as an agent does them: MCP alone, default settings, and packages from the usual indexes.

import fs from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { INDEX_SETTINGS } from "../environments/support.js";
import { choose, connectClient } from "../mcp/client.js";
import { has } from "../support/parts.js";
import { skillMd } from "../support/world.js";
import { describeTree, draftWorld } from "./world.js";

/** A one-page PDF of the given width, with a text field if it has a name. Readers rebuild its missing index. */
function pdf(width, field) {
  const widget = `<</Type/Annot/Subtype/Widget/FT/Tx/T(${field})/Rect[9 9 99 29]/DA(/Helv 9 Tf)>>`;
  const objects = [
    `<</Type/Catalog/Pages 2 0 R${field ? "/AcroForm<</Fields[4 0 R]>>" : ""}>>`,
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 ${width} 100]${field ? "/Annots[4 0 R]" : ""}>>`,
    widget,
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return `%PDF-1.4\n${body}xref\n0 0\ntrailer\n<</Root 1 0 R/Size 5>>\nstartxref\n1\n%%EOF\n`;
}

const inZip = (bytes, name) => strFromU8(unzipSync(bytes)[name]);
const JOBS = [
  {
    name: "merge PDFs and fill a form",
    files: { "一.pdf": pdf(111), "二.pdf": pdf(222), "form.pdf": pdf(333, "city") },
    skill: {
      "requirements.txt": "pypdf>=5,<7\n",
      "scripts/run.py": `from pypdf import PdfWriter
merged = PdfWriter()
for name in ["一.pdf", "二.pdf"]:
    merged.append(name)
merged.write("合并.pdf")
form = PdfWriter(clone_from="form.pdf")
form.update_page_form_field_values(form.pages[0], {"city": "Hangzhou"})
form.write("form.pdf")`,
    },
    command: (base) => `python ${base}/scripts/run.py`,
    check(read) {
      expect(String(read("合并.pdf"))).toMatch(/MediaBox \[ 0\S* 0\S* 111 .*MediaBox \[ 0\S* 0\S* 222 /s);
      expect(String(read("form.pdf"))).toContain("/V (Hangzhou)");
    },
  },
  {
    name: "a workbook with recalculated formulas",
    needs: ["libreoffice"],
    skill: {
      "scripts/make.py": `# /// script
# dependencies = ["openpyxl>=3,<4"]
# ///
from openpyxl import Workbook
book = Workbook()
book.active.append([19, 23, "=SUM(A1:B1)"])
book.save("/tmp/sum.xlsx")`,
    },
    command: (base) => `uv run ${base}/scripts/make.py && soffice --headless --convert-to xlsx --outdir . /tmp/sum.xlsx`,
    check: (read) => expect(inZip(read("sum.xlsx"), "xl/worksheets/sheet1.xml")).toContain("SUM(A1:B1)</f><v>42</v>"),
  },
  {
    name: "a document, from a script that the model wrote",
    packages: { npm: ["docx@9"] },
    command: () => `cat > make.mjs <<'END'
import fs from "node:fs";
import { Document, Packer, Paragraph } from "docx";
fs.writeFileSync("report.docx", await Packer.toBuffer(new Document({ sections: [{ children: [new Paragraph("季度报告")] }] })));
END
node make.mjs && rm make.mjs`,
    check: (read) => expect(inZip(read("report.docx"), "word/document.xml")).toContain("季度报告"),
  },
  {
    name: "a GIF, with the skill's own module",
    skill: {
      "pyproject.toml": '[project]\nname = "frames"\nversion = "1"\ndependencies = ["pillow"]\n',
      "core/frames.py": `from PIL import Image
def save(name, colours):
    first, *rest = [Image.new("RGB", (64, 48), colour) for colour in colours]
    first.save(name, save_all=True, append_images=rest, duration=100, loop=0)`,
    },
    command: () => `python -c 'from core.frames import save; save("blink.gif", ["red", "blue"])'`,
    check: (read) => expect(read("blink.gif").toString("latin1", 0, 10)).toBe("GIF89a\x40\0\x30\0"),
  },
  {
    name: "a screenshot of a local page",
    needs: ["chromium"],
    files: { "index.html": "<h1>你好</h1>" },
    skill: {
      "package.json": '{ "dependencies": { "playwright-core": "^1.50.0" } }',
      "shot.cjs": `const server = require("http").createServer((_, reply) => reply.end(require("fs").readFileSync("index.html")));
server.listen(5173, "127.0.0.1", async () => {
  const browser = await require("playwright-core").chromium.launch({ executablePath: "/usr/bin/chromium" });
  const page = await browser.newPage({ viewport: { width: 320, height: 200 } });
  await page.goto("http://127.0.0.1:5173");
  await page.screenshot({ path: "shot.png" });
  await browser.close();
  server.close();
});`,
    },
    command: (base) => `node ${base}/shot.cjs`,
    check: (read) => expect([read("shot.png").readUInt32BE(16), read("shot.png").readUInt32BE(20)]).toEqual([320, 200]),
  },
];

describe.skipIf(!has("bubblewrap", "pip", "npm", "network"))("three decisions finish a job, and undo takes it back", () => {
  for (const { name, needs = [], files = {}, skill = {}, packages = {}, command, check } of JOBS) {
    it.skipIf(!has(...needs))(name, { timeout: 300_000 }, async () => {
      const own = Object.entries({ "SKILL.md": skillMd("job"), ...skill }).map(([file, text]) => [`ws/skills/job/${file}`, text]);
      const world = draftWorld(files, { more: Object.fromEntries(own) });
      Object.assign(world.env, INDEX_SETTINGS);
      const before = describeTree(world.project);
      const { client, call, forms } = await connectClient(world, { reply: choose("allow-once") });
      const slowCall = async (tool, args) =>
        (await client.callTool({ name: tool, arguments: args }, { timeout: 280_000 })).structuredContent;

      const { baseDir } = await call("skill_read", { name: "job" });
      expect(await slowCall("skill_setup", { name: "job", ...packages })).toMatchObject({ status: "ready" });
      const ran = await slowCall("exec", { command: command(baseDir), skill: "job", folders: ["~/p"] });
      expect([ran.exitCode, describeTree(world.project)], ran.stderr).toEqual([0, before]);
      expect([(await call("run_apply", { id: ran.draft.id })).status, forms.length]).toEqual(["success", 3]);
      check((file) => fs.readFileSync(world.file(file)));
      expect([(await call("run_undo", { id: ran.draft.id })).status, describeTree(world.project)]).toEqual(["success", before]);
    });
  }
});
