// Real Firefox. Playwright drives only its own build of it, so this uses Puppeteer. It has no WebGL.

import assert from "node:assert/strict";
import { launch, type Browser, type Page, type Viewport } from "puppeteer-core";
import { findBrowser, PLAIN_HOST, VIEWPORT } from "./browser.js";
import { PATIENCE, until } from "./server.js";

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
    try {
      const [page = assert.fail("Firefox opened no tab")] = await browser.pages();
      const firefox = new Firefox(browser, page);
      await firefox.resize(VIEWPORT);
      return firefox;
    } catch (error) {
      await browser.close(); // or else it keeps the test from ending
      throw error;
    }
  }

  /** Puppeteer also sets the screen's orientation, a command that Firefox 140 lacks. */
  async resize(size: Viewport): Promise<void> {
    await this.page.setViewport(size).catch((error: unknown) => {
      if (!String(error).includes("unknown command emulation.setScreenOrientation")) throw error;
    });
    await until("the new size", () =>
      this.page.evaluate(
        ({ width, height }) => innerWidth === width && innerHeight === height,
        size,
      ),
    );
  }

  close(): Promise<void> {
    return this.browser.close();
  }
}
