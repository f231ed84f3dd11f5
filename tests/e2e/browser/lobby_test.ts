// Getting into a match: custom rooms, mods, tokens and TLS.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { Chromium, spot } from "./browser.js";
import { certificate } from "./certificate.js";
import { cleanUp, copyModes, Server, until } from "./server.js";
import { SECRET, sign } from "./tokens.js";

const MODS = {
  loot: 'title = "Loot", about = "<b>Coins</b> drop.", version = "1.2"',
  shop: 'title = "Shop", about = "Spend coins on a full heal.", needs = { "loot >= 1" }',
  poor: 'title = "Poor", conflicts = { "loot" }',
  elsewhere: 'title = "Elsewhere", modes = { "space" }',
};

describe("the lobby", () => {
  const modes = copyModes();
  for (const [name, manifest] of Object.entries(MODS)) {
    mkdirSync(join(modes, name));
    writeFileSync(join(modes, name, "init.lua"), `game.mod { ${manifest} }`);
  }
  const tls = certificate();
  let server: Server;
  let chromium: Chromium;
  before(
    async () =>
      ([server, chromium] = await Promise.all([Server.start(modes), Chromium.launch(tls.trust)])),
  );
  afterEach(() => chromium.closePages());
  after(() => chromium.close().finally(cleanUp));

  it("says that a custom room saves nothing: in the form, the match and the lobby", async () => {
    const ada = await chromium.open(server.url);
    const warning = ada.getByText("this is a custom room");
    await ada.getByRole("button", { name: "Make a room" }).click();
    await ada.getByLabel("reward", { exact: true }).waitFor();
    assert(!(await warning.isVisible()));
    await ada.getByLabel("reward", { exact: true }).fill("3");
    await warning.waitFor();
    await ada.getByRole("button", { name: "Create the room" }).click();
    await ada.locator(".menu").getByText("custom: not saved").waitFor();

    const bob = await chromium.open(server.url);
    await bob.locator(".listing").getByText("custom: not saved").waitFor();
    await bob.getByRole("button", { name: "Play", exact: true }).click();
    await bob.locator(".menu").waitFor();
    assert.equal(await bob.getByText("custom: not saved").count(), 0);
  });

  it("offers the mods that load with the mode, and ticks what they need", async () => {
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
  });

  it("fetches the page's tokens from its own site", async () => {
    const studio = await Server.start(modes, "--jwt-secret", SECRET, "--no-guests");
    const page = await chromium.open("about:blank");
    let asked = 0;
    await page.route("**/my/token", (route) =>
      route.fulfill({ body: `${sign("bo", 600 + asked++)}\n` }),
    );
    await page.goto(`${studio.url}/#token_from=/my/token`);
    await page.getByRole("button", { name: "Play", exact: true }).click();
    await page.locator(".menu").waitFor();

    const before = asked;
    await page.reload();
    await page.locator(".menu").waitFor();
    await until("a fresh token", () => asked > before);
  });

  it("leads to a match over wss, which resumes after a refresh", async () => {
    const secure = await Server.start(modes, "--tls-cert", tls.certificate, "--tls-key", tls.key);
    assert.match(secure.url, /^https:/);
    const page = await chromium.open(secure.url);
    await page.getByLabel("Your name").fill("Ada");
    await page.getByRole("button", { name: "Make a room" }).click();
    await page.getByRole("button", { name: "Create the room" }).click();
    await page.getByRole("log").getByText("Ada: I am here").waitFor();

    const [socket] = await Promise.all([page.waitForEvent("websocket"), page.reload()]);
    assert.equal(socket.url(), `wss://${new URL(secure.url).host}/ws`);
    await until("Ada's runner", () => spot(page, "#ff00aa"));
  });
});
