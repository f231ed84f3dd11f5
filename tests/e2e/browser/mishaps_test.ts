// What the play page says and keeps when things go wrong, on an address that is neither https nor
// localhost, where it has no clipboard and no locks.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page, WebSocketRoute } from "playwright-core";
import { Chromium, leaveUnpainted, PLAIN_HOST } from "./browser.js";
import { cleanUp, edit, HERE, scratch, Server, until } from "./server.js";

describe("the play page, when things go wrong", () => {
  const folder = join(scratch(), "range");
  const script = join(folder, "init.lua");
  let server: Server;
  let chromium: Chromium;
  let page: Page;
  let site: string;
  let room: string;
  /** The page's connection, which a test can cut. */
  const line: { socket?: WebSocketRoute; down: boolean } = { down: false };

  before(async () => {
    cpSync(join(HERE, "range"), folder, { recursive: true });
    [server, chromium] = await Promise.all([
      Server.start(folder, "--allow-origin", "*", "--limit", "empty_room_ms=600000"),
      Chromium.launch(`--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`, "--no-proxy-server"),
    ]);
    site = server.url.replace(/\/\/[^:]+/, `//${PLAIN_HOST}`);
    page = await chromium.open("about:blank", { frameMilliseconds: 100 });
    await page.routeWebSocket(/ws$/, (socket) => {
      line.socket = socket;
      if (line.down) return socket.close();
      socket.connectToServer();
      return undefined;
    });
    await leaveUnpainted(page);
    await page.goto(site);
  });
  afterEach(() => assert.deepEqual(chromium.errors, []));
  after(() => chromium.close().finally(cleanUp));

  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const alert = (text: string | RegExp) => page.getByRole("alert").filter({ hasText: text });
  const logged = (text: string) => page.getByRole("log").getByText(text).waitFor();
  const playing = async () => {
    await page.locator(".game [data-me=true]").first().waitFor();
    room = new URL(page.url()).hash.replace("#room=", "");
  };
  const say = async (text: string) => {
    await page.keyboard.press("Enter");
    await page.keyboard.insertText(text);
    await page.keyboard.press("Enter");
  };
  const cut = () => {
    line.down = true;
    return line.socket?.close();
  };

  it("remembers a typed name, and says why a room did not open", async () => {
    assert.equal(await page.evaluate(() => isSecureContext), false);
    await page.getByLabel("Your name").fill("Ada");
    await page.reload();
    assert.equal(await page.getByLabel("Your name").inputValue(), "Ada");

    await button("Make a room…").click();
    await page.getByLabel("doomed").check();
    await button("Create the room").click();
    await alert("failed to open").waitFor();
    await page.getByLabel("doomed").uncheck();
  });

  it("says by how many characters a join field is too long", async () => {
    const motto = page.getByRole("textbox", { name: "Motto" });
    await motto.fill("вперёд");
    await alert("2 characters too long").waitFor();
    await motto.fill("ура");
    await alert("too long").waitFor({ state: "detached" });
  });

  it("makes a room from lists, fractions, whole numbers and a long Russian name", async () => {
    const name = "комната".repeat(6).slice(0, 40);
    await page.getByLabel("Room name").fill(name);
    await page.getByLabel("mover").selectOption("fly");
    await page.getByLabel("bots, exactly").fill("2.5");
    await page.getByLabel("speed, exactly").fill("7.5");
    await page.keyboard.press("Enter");
    await playing();
    assert.equal(await server.lua(room, "return room.state.flies and room.state.speed"), "7.5");
    assert.equal(await server.lua(room, "return room.state.bots"), "3");
    await button("Leave").click();
    await page.locator(".listing").getByText(name).waitFor();
  });

  it("goes Back to the lobby, and keeps both a seat and an invitation", async () => {
    await button("Play").click();
    await playing();
    await page.goBack();
    await button("Play").click();
    await playing();

    const held = room;
    await page.goto("about:blank");
    await page.goto(`${site}/#room=${await server.open("range")}`);
    await page.locator("[data-invited=true]").waitFor();
    await button("Go back to it").click();
    await playing();
    assert.equal(room, held);

    const other = await server.open("range");
    await page.goto(`${site}/#room=${other}`);
    await page.locator("[data-invited=true] button").click();
    await playing();
    assert.equal(room, other);
  });

  it("shows the invitation's link, having no clipboard", async () => {
    await button("Invite").click();
    assert.equal(await page.getByLabel("Link to this room").inputValue(), `${site}/#room=${room}`);
    await button("Done").click();
  });

  it("closes the first Help by itself, but not one that the player has reopened", async () => {
    const help = page.locator(".help");
    const firstVisit = async () => {
      await page.evaluate(() => localStorage.removeItem("moontick.played.range"));
      await page.reload();
      await help.waitFor();
    };
    /** Runs the page's long timers now. */
    const skipAhead = () => page.evaluate(() => dispatchEvent(new Event("skip")));
    await page.addInitScript(() => {
      const [start, stop] = [setTimeout, clearTimeout];
      const long = new Map<unknown, () => void>();
      Object.assign(window, {
        setTimeout(run: () => void, wait = 0) {
          if (wait !== 9000) return start(run, wait);
          const timer = start(() => undefined);
          long.set(timer, run);
          return timer;
        },
        clearTimeout: (timer: number) => long.delete(timer) || stop(timer),
      });
      addEventListener("skip", () => long.forEach((run) => run()));
    });

    await firstVisit();
    await skipAhead();
    await help.waitFor({ state: "detached" });

    await firstVisit();
    await page.keyboard.type("hh");
    await skipAhead();
    await page.keyboard.press("n");
    await page.getByText("Round trip").waitFor();
    assert(await help.isVisible());
    await page.keyboard.press("Escape");
  });

  it("loses no typed text to a save, the rate, its length or a drop", async () => {
    await page.keyboard.press("Enter");
    await page.keyboard.insertText("half ");
    edit(script, '"Wave"', '"Salute"');
    await button("Salute").waitFor();
    await page.keyboard.insertText("done");
    await page.keyboard.press("Enter");
    await logged("Ada: half done");

    await say("я".repeat(1000));
    await alert("too long to send").waitFor();
    const long = "привет да ".repeat(18).trim();
    await page.getByPlaceholder("Chat").fill(long);
    await page.keyboard.press("Enter");
    await logged(`Ada: ${long}`);

    await cut();
    await page.getByText("Reconnecting").waitFor();
    for (const word of ["one", "two", "three", "four", "five"]) await say(word);
    await logged("Waiting to send: five");
    line.down = false;
    await logged("Ada: five");
    await page.keyboard.press("Enter");
    const heard = await page.getByRole("log").locator("p").allTextContents();
    assert.equal(heard.slice(-5).join().replaceAll("Ada: ", ""), "one,two,three,four,five");
    await page.keyboard.press("Escape");
  });

  it("says that the room is paused, and that a seat was lost", async () => {
    await server.api("POST", `rooms/${room}/pause`);
    await page.getByText("This room is paused").waitFor();
    await server.api("POST", `rooms/${room}/resume`);
    await page.getByText("This room is paused").waitFor({ state: "detached" });

    await cut();
    const away = "local ada = room:players()[1]; return not ada.connected and ada:kick() == nil";
    await until("the seat to go", async () => (await server.lua(room, away)) === "true");
    line.down = false;
    await page.getByText("lost your seat").waitFor();
  });
});
