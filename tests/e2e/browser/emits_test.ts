// A mover in Lua on the play page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, it } from "node:test";
import { Chromium } from "./browser.js";
import { cleanUp, ROOT, Server, until } from "./server.js";

after(cleanUp);

it("shows an emit's effects with the predicted field, once", async (test) => {
  const server = await Server.start(join(ROOT, "tests/e2e/engines/hopper"), "--lag", "300");
  const chromium = await Chromium.launch();
  test.after(() => chromium.close());
  const room = await server.open("hopper");
  const page = await chromium.join(server, room, "Ada");
  await page.keyboard.press("Space");
  await page.getByText("Hop, 1 left").waitFor();
  const hero = "room:players()[1].avatar";
  await until(
    "the server to land it",
    async () =>
      (await server.lua(room, `return ${hero}.owner.hops == 1 and ${hero}.jumps == 2`)) === "true",
  );
  assert.equal(await page.getByText("Hop, ").count(), 1);
  await chromium.closePages();
});
