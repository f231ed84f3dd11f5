// The play page in Firefox, on an address that is neither https nor localhost.

import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { PLAIN_HOST } from "./browser.js";
import { Firefox } from "./firefox.js";
import { IN_A_MATCH, layoutFaults, SIZES } from "./rectangles.js";
import { cleanUp, HERE, Server, until } from "./server.js";

it("plays, chats, invites and fits each size in Firefox", async (test) => {
  const [server, firefox] = await Promise.all([
    Server.start(join(HERE, "range"), "--allow-origin", "*"),
    Firefox.launch(),
  ]);
  test.after(() => firefox.close().finally(cleanUp));
  const page = await firefox.open(server.url.replace(/\/\/[^:]+/, `//${PLAIN_HOST}`));
  assert.equal(await page.evaluate(() => isSecureContext), false);
  await page.locator(".play").click();
  await page.waitForSelector(".game [data-me=true]");
  const room = await page.evaluate(() => location.hash.replace("#room=", ""));

  await page.keyboard.down("d");
  const moving = 'return room:entities("hero")[1].vx > 9';
  await until("the hero to walk", async () => (await server.lua(room, moving)) === "true");
  await page.keyboard.up("d");
  await page.keyboard.press("Enter");
  await page.keyboard.type("hi\n");
  await page.waitForSelector("[role=log] .name");

  for (const size of SIZES) {
    await page.setViewport(size);
    assert.deepEqual(await page.evaluate(layoutFaults, IN_A_MATCH), []);
  }
  await page.locator(".menu button").click();
  await page.waitForSelector(".invitation input");
});
