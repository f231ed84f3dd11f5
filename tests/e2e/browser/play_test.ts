import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium, spot, VIEWPORT } from "./browser.js";
import {
  cleanUp,
  copyModes,
  edit,
  HERE,
  Program,
  ROOT,
  scratch,
  Server,
  TOKEN,
  until,
} from "./server.js";

const [PINK, LIME, CYAN] = ["#ff00aa", "#00ff11", "#00eeff"];
const MARKUP = '<img src=x id="bad">&lt;';

async function click(page: Page, { x, y }: { x: number; y: number }): Promise<void> {
  await page.mouse.click(VIEWPORT.width / 2 + x, VIEWPORT.height / 2 + y);
}

function score(page: Page, name: string, points: number): Promise<void> {
  const cell = page.locator(".scoreboard tr", { hasText: name }).locator("td.number");
  return cell.getByText(String(points), { exact: true }).waitFor();
}

const logged = (page: Page, text: string) => page.getByRole("log").getByText(text).waitFor();

const RACE = `game.mode { look = { scoreboard = { order = "low" } } }
game.map("track", { bounds = { min = { x = -99, y = -99 }, max = { x = 99, y = 99 } } })
game.player_fields { lap = { type = "u8", optional = true, show = "score" } }
game.mover("car", { turns = true })
game.entity("car", { mover = "car" })
game.entity("flag", { radius = 9, look = { color = "${LIME}" } })
game.entity("gate", { radius = 9, look = { shape = "none", color = "${PINK}" } })
game.on("start", function()
  room:spawn("flag", { x = -70 })
  room:spawn("gate", { x = 70 })
end)
game.on("join", function(player)
  player.lap = ({ nil, 20, 9 })[#room:players()]
  player.avatar = room:spawn("car", {})
  room.state.ada = player.is_bot and room.state.ada or player
end)`;

describe("the play page", () => {
  const modes = copyModes();
  let server: Server;
  let chromium: Chromium;
  before(
    async () => ([server, chromium] = await Promise.all([Server.start(modes), Chromium.launch()])),
  );
  afterEach(() => chromium.closePages());
  after(() => chromium.close().finally(cleanUp));

  it("shows two pages and an ENet client each other's moves, shots and scores", async () => {
    const ada = await chromium.open(server.url);
    await ada.getByLabel("Your name").fill("Ada");
    await ada.getByRole("button", { name: "Make a room" }).click();
    await ada.getByLabel("reward", { exact: true }).fill("3");
    await ada.getByRole("button", { name: "Double" }).click();
    await ada.getByRole("button", { name: "Create the room" }).click();
    await ada.getByText("twice over").waitFor();

    const bob = await chromium.open(ada.url());
    await bob.getByLabel("Your name").fill("Bob");
    await bob.getByRole("button", { name: "Lime" }).click();
    await bob.getByRole("button", { name: "Join" }).click();
    await logged(ada, "Bob: I am here");
    await score(bob, "Bob", 0);
    const room = new URL(ada.url()).hash.replace("#room=", "");
    const native = new Program(
      process.env.MOONTICK_PYTHON ?? "/usr/bin/python3",
      join(HERE, "native.py"),
      server.enetPort,
      room,
    );

    await click(ada, await until("Ada to see Bob", () => spot(ada, LIME)));
    await score(bob, "Ada", 3);
    await until("Bob to see the ENet client", () => spot(bob, CYAN));
    await click(bob, await until("Bob to see Ada", () => spot(bob, PINK)));
    for (const page of [ada, bob]) {
      await score(page, "Bob", 3);
      await score(page, "native", 3);
      await until(
        "the ENet client to go north",
        async () => ((await spot(page, CYAN))?.y ?? 0) < -50,
      );
    }

    await ada.keyboard.down("s");
    for (const page of [ada, bob])
      await until("Ada to go south", async () => ((await spot(page, PINK))?.y ?? 0) > 50);
    await native.printed(/"Ada": -5/);
    await native.stop();
  });

  it("takes an edit without reconnecting, and says where a bad one is", async () => {
    const script = join(modes, "arena/init.lua");
    const room = await server.open("arena");
    const page = await chromium.join(server, room, "Ada");
    let sockets = 0;
    page.on("websocket", () => sockets++);

    edit(script, '"first edition"', '"second edition" oops');
    await page
      .getByRole("alert")
      .getByText(/init\.lua:\d+/)
      .first()
      .waitFor();
    assert(await page.getByText("first edition").isVisible());

    edit(script, " oops", "");
    await page.getByText("Reloaded").waitFor();
    await page.getByText("second edition").waitFor();
    await page.getByRole("alert").first().waitFor({ state: "detached" });

    edit(script, "game.on(", "game.no(");
    await page.getByRole("alert").waitFor();
    edit(script, "game.no(", "game.on(");
    await page.getByRole("alert").first().waitFor({ state: "detached" });

    edit(script, "line.text })", "line.text.no.such })");
    edit(script, PINK, "#abcdef");
    await until("the new colour", () => spot(page, "#abcdef"));
    await page.keyboard.press("Enter");
    await page.keyboard.type("hi");
    await page.keyboard.press("Enter");
    await page
      .getByRole("alert")
      .getByText(/init\.lua:\d+: attempt to index/)
      .first()
      .waitFor();
    edit(script, ".no.such", "");
    edit(script, "game.on(", 'game.on("arena.trip", function() error("tripped") end)\ngame.on(');
    await server.api("POST", "reload");
    await page.getByRole("alert").first().waitFor({ state: "detached" });
    assert.equal(sockets, 0);

    const refusal = (text: string) => page.getByRole("alert").filter({ hasText: text });
    edit(script, "game.mode", 'error("older") game.mode');
    await refusal("older").waitFor();
    edit(script, "older", "newer");
    await refusal("newer").waitFor();
    assert.equal(await page.getByRole("alert").count(), 1);
    await page.reload();
    await refusal("newer").waitFor();
    await server.lua(room, 'room:after(0, "arena.trip")');
    await refusal("tripped").waitFor();
    assert(await refusal("newer").isVisible());
    edit(script, 'error("newer") ', "");
    await page.getByRole("alert").first().waitFor({ state: "detached" });
  });

  it("tells the designer what an edit set aside, until it is back", async () => {
    const script = join(modes, "arena/init.lua");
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
  });

  it("shows an emit's effects with the predicted field, once", async () => {
    const lagging = await Server.start(join(ROOT, "tests/e2e/engines/hopper"), "--lag", "300");
    const room = await lagging.open("hopper");
    const page = await chromium.join(lagging, room, "Ada");
    await page.keyboard.press("Space");
    await page.getByText("Hop, 1 left").waitFor();
    const hero = "room:players()[1].avatar";
    await until(
      "the server to land it",
      async () =>
        (await lagging.lua(room, `return ${hero}.owner.hops == 1 and ${hero}.jumps == 2`)) ===
        "true",
    );
    assert.equal(await page.getByText("Hop, ").count(), 1);
  });

  it("steers a car at full throttle, ranks by the lowest time, and keeps gates off the minimap", async () => {
    const folder = join(scratch(), "race");
    mkdirSync(folder);
    writeFileSync(join(folder, "init.lua"), RACE);
    writeFileSync(join(folder, "car.lua"), "return function() end");
    const race = await Server.start(folder);
    const track = await race.open("race", { bots: 2 });
    const page = await chromium.join(race, track, "Ada");
    assert.deepEqual(await page.locator(".scoreboard td.number").allInnerTexts(), ["9", "20", ""]);
    await until("the flag", () => spot(page, LIME));
    assert.equal(await spot(page, PINK), undefined);
    for (const key of ["w", "d"]) await page.keyboard.down(key);
    const steering = "room.state.ada.input.move_x + room.state.ada.input.move_y";
    await until("both keys in full", async () => (await race.lua(track, steering)) === "2.0");
    await race.program.stop();
  });

  it("shows a name and a chat line as they were typed", async () => {
    const page = await chromium.join(server, await server.open("arena", { name: MARKUP }), MARKUP);
    await page.keyboard.press("Enter");
    await page.keyboard.type("<b>{room.motto}</b> was");
    await page.keyboard.press("Enter");
    await logged(page, `${MARKUP}: <b>{room.motto}</b> was`);
    assert.equal(await page.locator(".scoreboard .name").textContent(), MARKUP);
    assert.equal(await page.locator("#bad, b").count(), 0);

    await page.getByRole("button", { name: "Leave" }).click();
    await page.locator(".listing").getByText(MARKUP).waitFor();
    assert.equal(await page.locator("#bad").count(), 0);
  });

  it("asks for a room's password, and says why a player is out", async () => {
    const room = await server.open("arena", { password: "sesame" });
    const page = await chromium.open(`${server.url}/#room=${room}`);
    const password = page.locator("[data-invited=true]").getByLabel("Room password");
    await password.fill("barley");
    await password.press("Enter");
    await page
      .getByRole("alert")
      .getByText(/password/)
      .waitFor();
    await password.and(page.locator(":focus")).fill("sesame");
    await password.press("Enter");
    await page.locator(".game .scoreboard [data-me=true]").waitFor();
    await server.lua(room, 'room:players()[1]:kick("too good")');
    await page.getByRole("alert").getByText("too good").waitFor();
  });

  it("fills a packet's fields in each way that a hint can ask", async () => {
    const room = await server.open("controls");
    const page = await chromium.join(server, room, "Ada");
    await until("the avatar to be drawn", () =>
      page.getByRole("button", { name: "Mill" }).isVisible(),
    );
    await page.keyboard.press("Escape");

    await page.keyboard.press("2");
    await page.getByText("Click a place").waitFor();
    await until("the camera to settle", async () => {
      await page.keyboard.press("2");
      await click(page, { x: 100, y: -50 });
      return page.getByRole("log").getByText("build mill at 10 5").first().isVisible();
    });

    await page.locator(".card", { hasText: "Ace" }).click();
    await logged(page, "play 1 cups");
    await page.locator(".card", { hasText: "King" }).click();
    await page.getByRole("button", { name: "Coins" }).click();
    await logged(page, "play 2 coins");

    await page.keyboard.down("Space");
    await page.keyboard.press("c");
    await logged(page, "ducked");
    await page.keyboard.up("Space");
    await logged(page, "throw 9");
    // A charge also grows between two frames.
    await page.evaluate(() => {
      dispatchEvent(new KeyboardEvent("keydown", { code: "Space" }));
      for (const full = performance.now() + 20; performance.now() < full;);
      dispatchEvent(new KeyboardEvent("keyup", { code: "Space" }));
    });
    assert.equal(await page.getByRole("log").getByText("throw").nth(1).innerText(), "throw 9");

    assert(await page.getByRole("button", { name: "Go in" }).isDisabled());
    await server.lua(room, "room.open = true; room:players()[1].ready_at = room.time + 600");
    await page.getByRole("button", { name: "Go in" }).click();
    await logged(page, "enter at last");
    await page
      .locator(".countdown")
      .getByText(/^(10:0|9:\d)\d$/)
      .waitFor();
  });

  it("keeps its seat through a refresh and a restart, and shows the leaderboard", async () => {
    const room = await server.open("arena");
    const page = await chromium.join(server, room, "Ada");
    await server.lua(
      room,
      'local ada = room:players()[1]; ada.points = 77; room:submit("best", ada, 78)',
    );
    await page.reload();
    await score(page, "Ada", 77);

    const neighbour = await page.context().newPage();
    await neighbour.goto(page.url());
    await neighbour.locator(".leaderboard tr", { hasText: "Ada" }).getByText("78").waitFor();
    assert.notEqual(await neighbour.getByLabel("Your name").inputValue(), "Ada");
    await neighbour.close();

    await server.program.stop();
    await page.getByText("Reconnecting").waitFor();
    server = await server.startAgain();
    await page.getByText("Reconnecting").waitFor({ state: "detached" });
    await server.lua(room, "local ada = room:players()[1]; ada.points = ada.points + 2");
    await score(page, "Ada", 79);
  });
});
