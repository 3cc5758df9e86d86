import { expect } from "vitest";
import { openPage } from "../support/browser.js";
import { eventually, startGateway } from "../support/gateway.js";

/** Fit for a file's name, and hostile in HTML. */
export const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)<b>";

/** A button that moves between the browser's check and its click rightly ignores the click, so that one is repeated. */
export async function press(scope, name) {
  const button = scope.getByRole("button", { name, exact: true }).first();
  await eventually(async () => {
    await button.click();
    expect(await button.page().evaluate(() => window.wasClickTaken)).toBe(true);
  });
}

/** Starts the world's gateway and logs a browser in. `options` are playwright's, for a context. */
export async function openConsole(world, options = {}) {
  const gateway = await startGateway(world);
  const { page, requests, problems } = await openPage({ locale: "en-US", ...options });
  await page.addInitScript(() =>
    addEventListener("click", ({ target }) => (window.wasClickTaken = target.ariaDisabled !== "true"), true),
  );
  await page.goto(gateway.loginUrl);
  await page.getByRole("navigation").waitFor();
  const main = page.getByRole("main");
  return {
    gateway,
    page,
    main,
    cards: main.getByRole("article"),
    press: (name) => press(main, name),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    visit: (route) => page.goto(`${gateway.url}/#${new URLSearchParams(route)}`),
    shows: (text, scope = main) => eventually(async () => expect(await scope.innerText()).toContain(text)),
    /** Nothing that a user wrote became an element, ran, or made a request. */
    async expectInert() {
      expect(await main.locator("img:not(.thumbnail img), script, b, a:not([href^='#'])").count()).toBe(0);
      // The browser logs every refused call.
      expect(problems.filter((problem) => !problem.startsWith("Failed to load resource"))).toEqual([]);
      expect(requests.filter((url) => !url.startsWith(gateway.url) || url.endsWith("/x"))).toEqual([]);
    },
  };
}

/** Whether all of the element is on screen without scrolling. */
export function isInView(locator) {
  return locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
}

export function manyFiles(folder, count, extension = "jpg") {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder}/file-${index}.${extension}`, `${index}`]));
}
