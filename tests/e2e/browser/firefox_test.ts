// All that is tested in Firefox, which is slow to start. Its address is neither https nor localhost.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "puppeteer-core";
import { PLAIN_HOST } from "./browser.js";
import { Firefox } from "./firefox.js";
import { GALLERY, makeGallery, showsTheGallery, type Tab } from "./gallery.js";
import { IN_A_MATCH, layoutFaults, SIZES } from "./rectangles.js";
import { cleanUp, HERE, Server, until } from "./server.js";
import { expected, probe, vectors } from "./vectors.js";

describe("Firefox", () => {
  let server: Server;
  let firefox: Firefox;
  let page: Page;
  let room: string;
  before(async () => {
    firefox = await Firefox.launch();
    ({ page } = firefox);
    await makeGallery(page as Tab);
    const modes = [join(HERE, "range"), join(HERE, "screens/bazaar"), GALLERY];
    server = await Server.start(...modes, "--allow-origin", "*");
  });
  afterEach(() => assert.deepEqual(firefox.errors.splice(0), []));
  after(() => firefox.close().finally(cleanUp));

  const click = async (selector: string) => (await page.waitForSelector(selector))?.click();
  const holds = (condition: string) =>
    until(condition, async () => {
      const code = `local me = room:players()[1]; return ${condition}`;
      return (await server.lua(room, code)) === "true";
    });

  async function enter(mode: string): Promise<void> {
    room = await server.open(mode);
    await page.goto(`${server.url.replace(/\/\/[^:]+/, `//${PLAIN_HOST}`)}/#room=${room}`);
    await click("[data-invited=true] button");
    await page.waitForSelector(".game [data-me=true]");
  }

  it("computes the same bits in the core", async () => {
    assert.equal(await page.evaluate(probe, vectors), expected);
  });

  it("draws sprites and tiles", async () => {
    await enter("gallery");
    await showsTheGallery(page as Tab);
    assert.doesNotMatch(await page.content(), /didn't load/);
  });

  it("works a shop", async () => {
    await enter("bazaar");
    await page.waitForSelector("[role=meter]");
    await page.keyboard.press("i");
    await click("[aria-label=sword]"); // whose menu overhangs the screen
    await page.waitForSelector(".ui-menu");
    const fit = { panels: ".veil > *", inSight: [".veil > .screen, .ui-menu"] };
    assert.deepEqual(await page.evaluate(layoutFaults, fit), []);
    await click(".ui-menu button");
    await holds("me.state.bag[2] == 'sword'");
    await click("[role=tab][aria-selected=false]");
    await click("[data-id=motto] input");
    await page.keyboard.type("hi\n");
    await holds("me.state.motto == 'hi'");
  });

  it("plays, chats, invites and fits each size", async () => {
    await enter("range");
    assert.equal(await page.evaluate(() => isSecureContext), false);
    await page.evaluate(() => history.back()); // page.goBack never returns in Firefox 140
    await click(".mode:last-child");
    await click(".play");
    await page.waitForSelector(".game [data-me=true]");
    room = await page.evaluate(() => location.hash.replace("#room=", ""));

    await page.keyboard.down("d");
    await holds("me.avatar.vx > 9");
    await page.keyboard.up("d");
    await page.keyboard.press("Enter");
    await page.keyboard.type("hi\n");
    await page.waitForSelector("[role=log] .name");

    for (const size of SIZES) {
      await firefox.resize(size);
      assert.deepEqual(await page.evaluate(layoutFaults, IN_A_MATCH), []);
    }
    await click(".menu button");
    await page.waitForSelector(".invitation input");
  });
});
