// Real Firefox. Playwright drives only its own build of it, so this uses Puppeteer. It has no WebGL.

import assert from "node:assert/strict";
import { launch, type Browser, type Page } from "puppeteer-core";
import { findBrowser, PLAIN_HOST, VIEWPORT } from "./browser.js";
import { PATIENCE } from "./server.js";

const PREFERENCES = {
  "network.dns.localDomains": PLAIN_HOST,
  "network.proxy.type": 0,
  // The rest save CPU: few frames, and no processes that a test has no use for.
  "layout.frame_rate": 10,
  "ui.prefersReducedMotion": 1,
  "browser.newtab.preload": false,
  "dom.ipc.processPrelaunch.enabled": false,
  "extensions.webextensions.remote": false,
  "network.process.enabled": false,
};

export class Firefox {
  /** Exceptions in the page. */
  readonly errors: string[] = [];

  private constructor(
    private readonly browser: Browser,
    /** The tab that it starts with, since another window costs seconds. */
    readonly page: Page,
  ) {
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.errors.push(String(error)));
  }

  static async launch(): Promise<Firefox> {
    const browser = await launch({
      browser: "firefox",
      executablePath: findBrowser("FIREFOX", "firefox-esr", "firefox"),
      extraPrefsFirefox: PREFERENCES,
      timeout: 2 * PATIENCE,
    });
    const [page = assert.fail("Firefox opened no tab")] = await browser.pages();
    await page.setViewport(VIEWPORT);
    return new Firefox(browser, page);
  }

  close(): Promise<void> {
    return this.browser.close();
  }
}
