// Real Chromium, and what a player does with it and sees in it.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";
import { certificate } from "./certificate.js";
import { BEHIND_NGINX, throughNginx } from "./nginx.js";
import { PATIENCE, TOKEN, type Server } from "./server.js";

export const VIEWPORT = { width: 800, height: 500 };

/** A browser is told that this is the loopback address, and doesn't trust it as it does localhost. */
export const PLAIN_HOST = "moontick.test";

/** The program that an environment variable names, or else the first of `names` on the PATH. */
export function findBrowser(variable: string, ...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return (
    process.env[variable] ??
    candidates.find(existsSync) ??
    assert.fail(`install ${names.join(" or ")}, or set ${variable} to its path`)
  );
}

/** The shell has the same engine. It has no windows, each of which costs more than most tests do. */
const PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"];

export class Chromium {
  /** Exceptions and content-policy violations, in any page. */
  readonly errors: string[] = [];

  private constructor(private readonly browser: Browser) {}

  static async launch(...flags: string[]): Promise<Chromium> {
    return new Chromium(
      await chromium.launch({
        executablePath: findBrowser("CHROMIUM", ...PROGRAMS),
        args: [
          "--disable-gpu",
          "--disable-quic",
          ...(BEHIND_NGINX ? [certificate().trust] : []),
          ...flags,
        ],
      }),
    );
  }

  /**
   * A page with storage of its own. Tests slow its frames, since a machine with no graphics card
   * spends most of its time painting them.
   */
  async open(
    url: string,
    { viewport = VIEWPORT, frameMilliseconds = 250, touch = false } = {},
  ): Promise<Page> {
    const context = await this.browser.newContext({
      viewport,
      hasTouch: touch,
      reducedMotion: frameMilliseconds > 0 ? "reduce" : "no-preference",
    });
    context.setDefaultTimeout(PATIENCE);
    context.on("weberror", (error) =>
      this.errors.push(error.error().stack ?? error.error().message),
    );
    context.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.errors.push(message.text());
    });
    if (frameMilliseconds > 0) {
      await context.addInitScript((wait) => {
        window.requestAnimationFrame = (draw) =>
          window.setTimeout(() => draw(performance.now()), wait);
        window.cancelAnimationFrame = (request) => clearTimeout(request);
      }, frameMilliseconds);
    }
    // Through a proxy, only someone who is signed in to the console is shown scripts' errors.
    if (BEHIND_NGINX && !url.includes("/console"))
      await context.addInitScript((token) => {
        if (location.protocol === "https:") sessionStorage.setItem("moontick.token", token);
      }, TOKEN);
    const page = await context.newPage();
    await page.goto(BEHIND_NGINX ? await throughNginx(url) : url);
    return page;
  }

  /** Follows a room's link, as a friend would. */
  async join(
    server: Server,
    room: string,
    name: string,
    options?: Parameters<Chromium["open"]>[1],
  ): Promise<Page> {
    const page = await this.open(`${server.url}/#room=${room}`, options);
    await page.getByLabel("Your name").fill(name);
    await page.locator("[data-invited=true] button").click();
    await page.locator(".scoreboard [data-me=true]").first().waitFor();
    return page;
  }

  /** Closes every page, and fails if any of them went wrong. */
  async closePages(): Promise<void> {
    await Promise.all(this.browser.contexts().map((context) => context.close()));
    assert.deepEqual(this.errors.splice(0), []);
  }

  close(): Promise<void> {
    return this.browser.close();
  }
}

/** From its next load on. It keeps its layout, and is far quicker for a test that reads no pixels. */
export function leaveUnpainted(page: Page): Promise<void> {
  return page.addInitScript(() => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("body { opacity: 0; background: none !important } canvas { display: none }");
    document.adoptedStyleSheets = [sheet];
  });
}

/** The middle of the pixels of exactly that colour on the canvas, from the canvas's own middle. */
export function spot(page: Page, color: string): Promise<{ x: number; y: number } | undefined> {
  return page
    .locator("canvas")
    .first()
    .evaluate(
      (canvas: HTMLCanvasElement, wanted) => {
        const { width, height } = canvas;
        const pixels = new DataView(
          canvas.getContext("2d")?.getImageData(0, 0, width, height).data.buffer ??
            new ArrayBuffer(0),
        );
        let [x, y, count] = [0, 0, 0];
        for (let index = 0; index < width * height; index++) {
          if (pixels.getUint32(4 * index) >>> 8 === wanted)
            [x, y, count] = [x + (index % width), y + Math.floor(index / width), count + 1];
        }
        return count < 10 ? undefined : { x: x / count - width / 2, y: y / count - height / 2 };
      },
      parseInt(color.slice(1), 16),
    );
}
