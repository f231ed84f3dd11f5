import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { clickPad, type PadButton } from "./gamepad.js";
import { layoutFaults, SIZES } from "./rectangles.js";
import { cleanUp, edit, HERE, ROOT, scratch, Server, until } from "./server.js";

const logged = (page: Page, text: string) => page.getByRole("log").getByText(text).waitFor();
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const MARKUP = '<img src=x id="bad">';
const ROOMY = { viewport: { width: 1000, height: 620 } };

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
    const page = await chromium.join(server, room, "__proto__", ROOMY);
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
    const page = await chromium.join(server, room, "Ada", ROOMY);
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

  const holds = (room: string, condition: string) =>
    until(condition, async () => {
      const lua = `local ada = room:players()[1] local state = ada.state return ${condition}`;
      return (await server.lua(room, lua)) === "true";
    });
  const shop = (page: Page) => page.getByRole("dialog", { name: "Bazaar" });

  it("works a shop by mouse and keys, through an edit and a refresh", async () => {
    const room = await server.open("bazaar");
    const page = await chromium.join(server, room, "Ada", ROOMY);
    await page.getByRole("meter", { name: "1 carried" }).waitFor();
    assert.deepEqual(await page.locator(".actions button").allTextContents(), ["ShopI"]);
    await page.keyboard.press("i");
    await button(page, "sword").hover();
    await page.getByRole("tooltip").getByText("A fine sword").waitFor();
    await button(page, "shield").click();
    assert(await button(page, "Buy").isDisabled());
    await page.keyboard.press("Escape");
    await button(page, "sword").click();
    await button(page, "Buy").click();
    await page.getByRole("meter", { name: "2 carried" }).waitFor();

    // A menu goes once its slot holds something else.
    await button(page, "my potion").click();
    await button(page, "Sell").waitFor();
    await server.lua(room, "table.insert(room:players()[1].state.bag, 1, 'shield')");
    await button(page, "Sell").waitFor({ state: "detached" });
    await button(page, "my potion").click();
    await button(page, "Sell").click();
    await page.getByRole("alertdialog").getByRole("button", { name: "Sell" }).click();
    await holds(room, "table.concat(state.bag, ' ') == 'shield sword'");

    await page.getByRole("tab", { name: "Options" }).click();
    await page.getByLabel("Motto").pressSequentially(`${MARKUP}iяяя`);
    edit(join(modes, "bazaar/init.lua"), "Welcome, ", "Hello, ");
    await page.getByText("Hello, Ada").waitFor();
    await page.keyboard.press("Enter");
    await page.locator("[data-id=said]").getByText(`${MARKUP}iя`, { exact: true }).hover();
    await page.getByRole("tooltip").getByText(MARKUP).waitFor();
    assert.equal(await page.locator("#bad").count(), 0);
    await page.keyboard.press("ArrowUp");
    await page.getByRole("switch").press("Space");
    await page.getByRole("slider").press("ArrowRight");
    await holds(room, "state.quiet and state.volume == 4 and ada.avatar.x == 0");

    await page.reload();
    await shop(page).waitFor();
    await page.keyboard.press("Escape");
    await shop(page).waitFor({ state: "detached" });
  });

  it("works it by touch, where everything fits a finger, and by gamepad", async () => {
    const room = await server.open("bazaar");
    const page = await chromium.join(server, room, "Ada", { ...ROOMY, touch: true });
    await server.lua(room, "room:players()[1]:open('keeper')");
    await button(page, "Show me").tap();
    for (const size of SIZES) {
      await page.setViewportSize(size);
      await button(page, "potion").tap();
      await button(page, "Buy").waitFor();
      const inSight = [".veil > .screen, .ui-menu"];
      assert.deepEqual(await page.evaluate(layoutFaults, { panels: ".veil > *", inSight }), []);
      await button(page, "Buy").tap();
      await button(page, "Buy").waitFor({ state: "detached" });
    }
    await holds(room, "#state.bag == 4");
    await button(page, "Close").tap();
    await shop(page).waitFor({ state: "detached" });

    const press = (...buttons: PadButton[]) => clickPad(page, ...buttons);
    await press("A");
    await shop(page).waitFor();
    await press("down", "down", "A");
    await page.locator(".ui-menu button:focus").waitFor();
    await press("A");
    await holds(room, "state.bag[5] == 'sword'");
    await page.locator("[aria-label=sword]:focus").waitFor();
    await press("B");
    await shop(page).waitFor({ state: "detached" });
  });
});
