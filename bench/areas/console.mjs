// The first screen in Chromium: from the start of a page load until the buttons and the first rows are drawn.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { cliFile, IS_SMOKE_TEST, median, report, scratch, sized, skillmoat, writeSkills } from "../harness.mjs";

const COUNT = sized(10_000);
const ROUNDS = IS_SMOKE_TEST ? 1 : 5;

/** Starts the machine's gateway, and gives `work` a page that is logged in. */
async function withConsole(machine, browser, work) {
  const options = { env: machine.env, stdio: ["ignore", "pipe", "inherit"] };
  const gateway = spawn(process.execPath, [cliFile, "gateway", "--json", "--port", "0"], options);
  try {
    const { url, loginUrl } = JSON.parse((await once(gateway.stdout, "data"))[0]);
    const page = await browser.newPage({ locale: "en-US" });
    await work(page, url, loginUrl);
    await page.close();
  } finally {
    gateway.kill();
    await once(gateway, "exit");
  }
}

/** The page's own clock starts with its load. */
async function firstScreen(page, address, selector) {
  await page.goto("about:blank");
  // The gateway may still be working for the page that was left.
  await sleep(1000);
  await page.goto(address, { waitUntil: "commit" });
  const time = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  return time.jsonValue();
}

async function medianOf(measure) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await measure(round));
  return median(times);
}

async function skills(browser) {
  const machine = scratch();
  writeSkills(machine, COUNT);
  await withConsole(machine, browser, async (page, _url, loginUrl) => {
    const unread = await firstScreen(page, `${loginUrl}&page=skills`, ".name");
    report(`first screen of ${COUNT} skills that were never read before`, unread);
  });
  await withConsole(machine, browser, async (page, url, loginUrl) => {
    const cold = await firstScreen(page, `${loginUrl}&page=skills`, ".name");
    const list = await medianOf(() => firstScreen(page, `${url}/#page=skills`, ".name"));
    report(`first screen of ${COUNT} skills`, list);
    report("the same, as a new gateway's first page", cold);
    const search = await medianOf((round) => firstScreen(page, `${url}/#page=skills&q=weather+skill-${round}`, ".name"));
    report(`first screen of a search among ${COUNT} skills`, search);
  });
}

async function draft(browser) {
  const machine = scratch();
  for (let index = 0; index < COUNT; index++) machine.write(`ws/project/${index % 100}/file-${index}.txt`, `${index}\n`);
  const { token } = JSON.parse(machine.run(skillmoat("gateway", "token", "create", "agent", "--json")).stdout);
  await withConsole(machine, browser, async (page, url, loginUrl) => {
    async function asAgent(route, input) {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
      return (await fetch(`${url}/api/v1/${route}`, request)).json();
    }
    const input = { command: "for file in */*; do echo more >>$file; done", folders: [machine.at("ws/project")] };
    const asked = await asAgent("exec", input);
    if (asked.approvalId) machine.run(skillmoat("approvals", "resolve", asked.approvalId, "allow-once"));
    const { id, counts } = (asked.draft ? asked : await asAgent("exec", input)).draft;
    if (counts.modified !== COUNT) throw new Error(`The draft modifies ${counts.modified} files.`);
    await asAgent("runs/apply", { id });
    await firstScreen(page, loginUrl, "article");
    for (const [what, route, selector] of [
      ["its card's sentence, risks and buttons", "page=inbox", "article .primary"],
      ["its card with the tree and first diffs", "page=inbox", ".diff"],
      ["its run's page with the tree and first diffs", `page=runs&subject=${id}`, ".diff"],
    ]) {
      const time = await medianOf(() => firstScreen(page, `${url}/#${route}`, selector));
      report(`a draft of ${COUNT} modified files: ${what}`, time);
    }
  });
}

export default async function () {
  const executablePath =
    process.env.BENCH_BROWSER ?? scratch().run(["/bin/sh", "-c", "command -v chromium || true"]).stdout.trim();
  if (!executablePath || process.platform !== "linux")
    return console.log("skipped: it needs Linux, and chromium or BENCH_BROWSER");
  const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
  try {
    await skills(browser);
    await draft(browser);
  } finally {
    await browser.close();
  }
}
