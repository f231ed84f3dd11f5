import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { cleanUp, HERE, ROOT, scratch, Server } from "./server.js";

const logged = (page: Page, text: string) => page.getByRole("log").getByText(text).waitFor();
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const QUICK = { viewport: { width: 1100, height: 700 }, frameMilliseconds: 60 };

describe("choices and screens", () => {
  const modes = scratch();
  cpSync(join(HERE, "screens"), modes, { recursive: true });
  cpSync(join(ROOT, "examples/mods/eights"), join(modes, "eights"), { recursive: true });
  let server: Server;
  let chromium: Chromium;
  before(
    async () => ([server, chromium] = await Promise.all([Server.start(modes), Chromium.launch()])),
  );
  afterEach(() => chromium.closePages());
  after(() => chromium.close().finally(cleanUp));

  it("never guesses which of two packets a card is for, whatever the player is called", async () => {
    const room = await server.open("smith");
    const page = await chromium.join(server, room, "__proto__", QUICK);
    const card = (name: string) => page.locator(".card", { hasText: name });
    await card("axe").click();
    await button(page, "Use").click();
    await logged(page, "use axe, by me");
    await button(page, "Sell").click();
    await card("bow").click();
    await logged(page, "sell bow, by me");
    assert.equal(await page.getByRole("log").getByText("axe").count(), 1);

    assert.equal(await button(page, "nail").count(), 0);
    await server.lua(room, "room.lit = true");
    await button(page, "nail").click();
    await logged(page, "forge nail");
  });

  it("asks for a suit after an eight, and says whose turn it is only then", async () => {
    const room = await server.open("eights");
    const page = await chromium.join(server, room, "Ada", QUICK);
    await server.lua(
      room,
      `local ada = room:players()[1]
       room.turn, room.turn_ends_at, room.top, room.suit = ada, 1e6, { rank = "5", suit = "♠" }, "♠"
       room.state.played = {}
       ada.hand = { { rank = "8", suit = "♣", playable = true }, { rank = "2", suit = "♣" } }`,
    );
    await page.getByText("Your turn").waitFor();
    assert.equal(await button(page, "♥").count(), 0);
    await page.locator(".hand .card", { hasText: "8" }).click();
    await page.getByText("Call a suit").waitFor();
    assert.equal(await page.getByText("Your turn").count(), 0);
    await button(page, "♥").click();
    await logged(page, "Ada calls ♥");
  });
});
