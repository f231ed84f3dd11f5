// Several fingers, a gamepad and the Tab key, judged by what reaches the server.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { CDPSession, Locator, Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { clickPad, holdPad } from "./gamepad.js";
import { cleanUp, HERE, Server, until } from "./server.js";

const PHONE = { width: 390, height: 844 };

describe("the play page's devices", () => {
  let server: Server;
  let chromium: Chromium;
  let page: Page;
  let screen: CDPSession;
  let room: string;
  before(async () => {
    [server, chromium] = await Promise.all([Server.start(join(HERE, "range")), Chromium.launch()]);
    page = await chromium.open(server.url, { viewport: PHONE, touch: true, frameMilliseconds: 60 });
    screen = await page.context().newCDPSession(page);
    await page.evaluate(() => localStorage.setItem("moontick.played.range", "yes"));
  });
  afterEach(() => assert.deepEqual(chromium.errors, []));
  after(() => chromium.close().finally(cleanUp));

  async function enter(settings: object): Promise<void> {
    room = await server.open("range", { settings });
    await page.goto(`${server.url}/#room=${room}`);
    await page.locator("[data-invited=true] button").tap();
    await page.locator(".game [data-me=true]").waitFor({ state: "attached" });
  }

  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const stick = (name: string) => page.getByRole("group", { name: `${name} stick` });
  const holds = (condition: string) =>
    until(condition, async () => {
      const code = `local hero, state = room:entities("hero")[1], room.state; return ${condition}`;
      return (await server.lua(room, code)) === "true";
    });

  const fingers = new Map<number, { id: number; x: number; y: number }>();
  async function touch(id: number, x: number, y: number): Promise<void> {
    fingers.set(id, { id, x, y });
    const touchPoints = [...fingers.values()];
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  }
  /** `x` and `y` go from -1 to 1 across the control, y upward. */
  async function press(id: number, control: Locator, x = 0, y = 0): Promise<void> {
    const box = (await control.boundingBox()) ?? assert.fail("it isn't shown");
    await touch(id, box.x + (box.width * (1 + x)) / 2, box.y + (box.height * (1 - y)) / 2);
  }
  async function lift(...ids: number[]): Promise<void> {
    const touchPoints = ids.flatMap((id) => fingers.get(id) ?? []);
    for (const id of ids) fingers.delete(id);
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints });
  }

  it("flies with one thumb, while the other aims, fires and presses buttons", async () => {
    await enter({ mover: "fly" });
    await press(1, stick("Move"), 0.9, 0);
    await holds("hero.vx > 5");
    await press(2, stick("Aim"), 0, 0.5);
    await holds("math.abs(hero.yaw - math.pi / 2) < 0.1 and hero.vx > 5 and not state.shots");
    await lift(2);
    await press(2, stick("Aim"), 0, -0.95);
    await holds("(state.shots or 0) >= 2 and hero.yaw < -1 and hero.vx > 5");

    await press(3, button("Duck"));
    await holds("state.ducking");
    await press(4, button("Lob"));
    await lift(3);
    await holds("not state.ducking and not state.power");
    await lift(4);
    await holds("state.power == 9");
    await press(3, button("Wave"));
    await lift(3);
    await holds("state.waves == 1 and hero.vx > 5");
    await lift(1, 2);
    await holds("math.abs(hero.vx) < 0.1 and state.waves == 1");
  });

  it("shoots at a tap, and walks only as far as it", async () => {
    await enter({ move: "cursor" });
    await touch(1, PHONE.width / 2, PHONE.height / 2 - 60);
    await lift(1);
    await holds("math.abs((state.first_aim or 0) - math.pi / 2) < 0.1");
    await holds("hero.y > 4 and math.abs(hero.vy) < 0.05");
  });

  it("plays and works the page with a gamepad, and names the device in Help", async () => {
    await enter({});
    await button("Help").tap();
    await page.locator(".help").getByText("Touch", { exact: true }).first().waitFor();

    await button("Close Help").tap();
    await page.locator(".help").waitFor({ state: "detached" });
    await button("Help").tap();

    await holdPad(page, [-1, 0, 0, -1], "RT", "A", "X");
    await holds("hero.vx < -9 and hero.yaw > 1.5 and hero.yaw < 1.65 and state.ducking");
    await holds("(state.shots or 0) >= 2 and not state.power");
    await holdPad(page, [0.1, 0.1, 0, 0]);
    await holds("state.power == 9 and hero.vx == 0 and not state.ducking");
    assert.match(await page.locator(".help").innerText(), /gamepad.*RT\s+Fire \(hold\)/is);
    assert.equal(await page.locator(".stick").count(), 0);

    await clickPad(page, "Menu");
    await clickPad(page, "A");
    await holds("state.waves == 1 and not state.ducking");
    await clickPad(page, "up");
    assert.equal(await page.locator(":focus").count(), 1);
    assert.equal(await button("Wave").and(page.locator(":focus")).count(), 0);
    await clickPad(page, "B");
    assert.equal(await page.locator(":focus").count(), 0);
  });

  it("reaches Invite and Leave by Tab, and gives the keys back to the game", async () => {
    const tabTo = (name: string) =>
      until(`Tab to reach ${name}`, async () => {
        await page.keyboard.press("Tab");
        return (await button(name).and(page.locator(":focus")).count()) === 1;
      });
    await tabTo("Invite");
    await page.keyboard.down("w");
    await page.keyboard.down("Space");
    await holds("hero.vy > 9 and state.ducking");
    await page.keyboard.up("w");
    await page.keyboard.up("Space");
    await tabTo("Leave");
    await page.keyboard.press("Enter");
    await page.locator(".lobby").waitFor();
  });

  it("steps through a list in the lobby with a gamepad", async () => {
    await button("Make a room…").click();
    await page.getByLabel("mover").focus();
    await clickPad(page, "A");
    assert.equal(await page.getByLabel("mover").inputValue(), "fly");
  });
});
