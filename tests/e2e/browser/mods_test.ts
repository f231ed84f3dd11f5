import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, it } from "node:test";
import { Chromium } from "./browser.js";
import { cleanUp, copyModes, Server } from "./server.js";

after(cleanUp);

const MODS = {
  loot: 'title = "Loot", about = "<b>Coins</b> drop.", version = "1.2"',
  shop: 'title = "Shop", about = "Spend coins on a full heal.", needs = { "loot >= 1" }',
  poor: 'title = "Poor", conflicts = { "loot" }',
  elsewhere: 'title = "Elsewhere", modes = { "space" }',
};

it("offers the mods that load with the mode, and ticks what they need", async (test) => {
  const folder = copyModes();
  for (const [name, manifest] of Object.entries(MODS)) {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, "init.lua"), `game.mod { ${manifest} }`);
  }
  const [server, chromium] = await Promise.all([Server.start(folder), Chromium.launch()]);
  test.after(() => chromium.close());
  const ada = await chromium.open(server.url);
  await ada.getByRole("button", { name: "Make a room" }).click();
  const mods = ada.getByRole("group", { name: "Mods" });
  await mods.getByText("<b>Coins</b> drop.").waitFor();
  assert.deepEqual(await mods.locator("bdi").allInnerTexts(), ["Double", "Loot", "Poor", "Shop"]);
  for (const [title, ticked] of [
    ["Shop", ["Loot", "Shop"]],
    ["Loot", []],
    ["Poor", ["Poor"]],
    ["Shop", ["Loot", "Shop"]],
  ] as const) {
    await mods.getByText(title, { exact: true }).click();
    assert.deepEqual(await mods.locator("[aria-pressed=true] bdi").allInnerTexts(), ticked);
  }
  await ada.getByRole("button", { name: "Create the room" }).click();
  await ada.locator(".menu").waitFor();
  const bob = await chromium.open(server.url);
  await bob.locator(".listing").getByText("shop").waitFor();
  await chromium.closePages();
});
