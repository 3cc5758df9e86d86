import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { findBrowser, has } from "./parts.js";

const executablePath = findBrowser();
export const hasChromium = has("browser");

/**
 * A page in the system's Chromium, closed when the current test ends. `options` are playwright's, for a context.
 * `requests` has every URL that it asked for, and `problems` every script error, console error and dialog.
 */
export async function openPage(options = {}) {
  // No name resolves, so neither the browser's own services nor a page can reach past loopback.
  const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext(options)).newPage();
  const [requests, problems] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  return { page, requests, problems };
}
