import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { Chromium } from "./browser.js";
import { cleanUp, copyModes, edit, Server, TOKEN } from "./server.js";

it("tells the designer what an edit set aside, until it is back", async (test) => {
  const modes = copyModes();
  const script = join(modes, "arena", "init.lua");
  const [server, chromium] = await Promise.all([Server.start(modes), Chromium.launch()]);
  test.after(() => chromium.close().finally(cleanUp));
  const room = await server.open("arena");
  const player = await chromium.join(server, room, "Ada");
  const operator = await chromium.open(`${server.url}/console#token=${TOKEN}`);
  await operator.locator("nav").getByRole("link", { name: "Modes" }).click();
  await server.lua(room, 'room.motto = "mine"');

  const advice = 'if it is now "slogan", give that was = "motto"';
  const warnings = [player, operator].map((page) => page.getByText(advice));
  edit(script, "{ motto = {", "{ slogan = {");
  await Promise.all(warnings.map((warning) => warning.waitFor()));
  edit(script, "{ slogan = {", '{ slogan = { was = "motto",');
  await Promise.all(warnings.map((warning) => warning.waitFor({ state: "detached" })));
  assert.equal(await server.lua(room, 'room.slogan == "mine"'), "true");
  await chromium.closePages();
});
