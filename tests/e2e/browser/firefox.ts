// Real Firefox. Playwright drives only its own build of it, so this uses Puppeteer. It has no WebGL.

import assert from "node:assert/strict";
import { launch, type Browser, type Page } from "puppeteer-core";
import { findBrowser, PLAIN_HOST, VIEWPORT } from "./browser.js";
import { PATIENCE } from "./server.js";

export class Firefox {
  /** Exceptions, in any page. */
  readonly errors: string[] = [];

  private constructor(private readonly browser: Browser) {}

  static async launch(): Promise<Firefox> {
    return new Firefox(
      await launch({
        browser: "firefox",
        executablePath: findBrowser("FIREFOX", "firefox-esr", "firefox"),
        defaultViewport: VIEWPORT,
        extraPrefsFirefox: { "network.dns.localDomains": PLAIN_HOST, "network.proxy.type": 0 },
        timeout: 2 * PATIENCE,
      }),
    );
  }

  /** A page with storage of its own. */
  async open(url: string): Promise<Page> {
    const page = await (await this.browser.createBrowserContext()).newPage();
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.errors.push(String(error)));
    await page.goto(url);
    return page;
  }

  /** Fails if any page went wrong. */
  async close(): Promise<void> {
    await this.browser.close();
    assert.deepEqual(this.errors, []);
  }
}
