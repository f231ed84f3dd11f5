import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Client } from "../../../runtime/web/src/client/index.js";
import type { Room } from "../../../runtime/web/src/console/api.js";
import { Chromium, spot } from "./browser.js";
import { startRedis } from "./redis.js";
import { cleanUp, copyModes, edit, Server, TOKEN, until } from "./server.js";

const MARKUP = '<img src=x id="bad">';
const PATIENT = `game.mode {}
game.task("knock", function(times)
  wait_for("door.opened", { timeout = 600 })
  print(times)
end)
game.settings {
  patience = { default = 5, min = 0, max = 200 },
  mood = { default = "calm", one_of = { "calm", "cross" } },
}
game.on("door.slammed", function() error("too loud") end)`;

describe("the console", () => {
  const modes = copyModes();
  mkdirSync(join(modes, "patient"));
  writeFileSync(join(modes, "patient/init.lua"), PATIENT);
  let server: Server;
  let chromium: Chromium;
  before(
    async () =>
      ([server, chromium] = await Promise.all([
        Server.start(modes, "--no-watch"),
        Chromium.launch(),
      ])),
  );
  afterEach(() => chromium.closePages());
  after(() => chromium.close().finally(cleanUp));

  async function visit(place: string, at = server): Promise<Page> {
    const page = await chromium.open(`${at.url}/console#token=${TOKEN}`, {
      viewport: { width: 1100, height: 640 },
    });
    page.on("dialog", (dialog) => void dialog.accept());
    await page.locator("nav").getByRole("link", { name: place }).click();
    return page;
  }

  const press = (page: Page, name: string) =>
    page.getByRole("button", { name, exact: true }).click();

  it("needs the token, and keeps it out of the address and of cookies", async () => {
    const page = await chromium.open(`${server.url}/console#token=wrong`);
    await page.getByText("refused that token").waitFor();
    await page.getByLabel("Admin token").fill(TOKEN);
    await press(page, "Open the console");
    await page.getByText("No room is open").waitFor();
    await page.reload();
    await page.getByText("No room is open").waitFor();
    assert(!page.url().includes("admin"));
    assert.deepEqual(await page.context().cookies(), []);
  });

  it("follows an address or a token that changes before its first frame", async () => {
    const cases = [
      [`#token=${TOKEN}`, "#/errors", "No script has raised an error"],
      ["#token=wrong", `#token=${TOKEN}`, "No room is open"],
    ] as const;
    for (const [first, second, shown] of cases) {
      const page = await chromium.open(`${server.url}/healthz`);
      await page.addInitScript((hash) => {
        addEventListener("DOMContentLoaded", () => (location.hash = hash));
      }, second);
      await page.goto(new URL(`console${first}`, page.url()).href);
      await page.getByText(shown).waitFor();
    }
  });

  it("adds, edits and deletes a stored value, and overwrites no newer one", async () => {
    const page = await visit("Storage");
    await page.getByLabel("Space").selectOption("patient");
    await page.getByLabel("Key", { exact: true }).fill(MARKUP);
    await press(page, "Add");
    await page.getByLabel("JSON").fill('{"gold": 9007199254740993}');
    await press(page, "Save");
    await page.getByText("version 1", { exact: true }).waitFor();
    await page.getByRole("button", { name: MARKUP }).waitFor();
    assert.match(await page.getByLabel("JSON").inputValue(), /9007199254740993/);

    await page.getByLabel("JSON").fill("1");
    await server.api("PUT", `storage/patient/value?key=${encodeURIComponent(MARKUP)}`, {
      value: 2,
    });
    await press(page, "Save");
    await page.getByText("written since that version").waitFor();
    await page.getByText("version 2", { exact: true }).waitFor();
    await press(page, "Discard");
    assert.equal(await page.getByLabel("JSON").inputValue(), "2");
    await press(page, "Delete");
    await page.getByText("No key begins with that").waitFor();
  });

  it("takes a token in Cyrillic from a link", async () => {
    const own = await Server.start(join(modes, "patient"), "--admin-token", "ключ +1");
    const page = await chromium.open(`${own.url}/console#token=ключ +1`);
    await page.getByText("No room is open").waitFor();
    await own.program.stop();
  });

  it("signs in from a room's link after a wrong token in Cyrillic, and out again", async () => {
    const room = await server.open("arena", { name: "Linked" });
    const page = await chromium.open(`${server.url}/console/#/rooms/${room}`);
    const signIn = async (token: string) => {
      await page.getByLabel("Admin token").fill(token);
      await press(page, "Open the console");
    };
    await signIn("пароль");
    await page.getByText("refused that token").waitFor();
    await signIn(TOKEN);
    await page.getByRole("heading", { name: `Linked ${room}` }).waitFor();
    await press(page, "Sign out");
    await page.reload();
    await page.getByLabel("Admin token").waitFor();
  });

  it("takes a double click as one, and makes bots fewer", async () => {
    const rooms = async () => (await server.api<{ rooms: Room[] }>("GET", "rooms")).rooms;
    const before = (await rooms()).length;
    const page = await visit("Overview");
    await page.getByLabel("Mode").selectOption("arena");
    await page.getByRole("button", { name: "Open a room" }).dblclick();
    await page.getByRole("tab", { name: "Players 2" }).waitFor();
    assert.equal((await rooms()).length, before + 1);
    await press(page, "Remove a bot");
    await page.getByRole("tab", { name: "Players 1" }).waitFor();
    assert.equal(await server.lua(page.url().split("/").pop() ?? "", "#room:players()"), "1");

    for (const address of ["192.0.2.1", "192.0.2.2"]) await server.api("POST", "bans", { address });
    await page.locator("nav").getByText("Players").click();
    await page.getByText("Lift").first().click();
    await page.getByText("192.0.2.1").waitFor({ state: "detached" });
    await page.getByText("Lift").dispatchEvent("click", { detail: 2 });
    await page.getByPlaceholder("Player id or address").fill("192.0.2.3");
    await page.getByPlaceholder("Reason").fill("flood");
    await press(page, "Ban");
    await page.getByRole("cell", { name: "flood" }).waitFor();
    assert.equal(await page.getByPlaceholder("Reason").inputValue(), "");
    await page.setViewportSize({ width: 360, height: 640 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    for (const last of [2, 3]) await server.api("DELETE", `bans/address:192.0.2.${last}`);
  });

  it("keeps errors, the profile and the focus while a setting changes", async () => {
    await server.api("PATCH", "modes/patient/settings", { patience: 7 });
    const room = await server.open("patient", { name: "Tuned" });
    await server.lua(room, "game.emit('door.slammed')");
    const page = await visit("Tuned");
    const box = page.getByLabel("patience, exactly");
    const runs = (value: string) =>
      until(value, async () => (await server.lua(room, "settings.patience")) === value);
    for (const typed of ["900", "800"]) {
      await box.fill(typed);
      await box.press("Enter");
      await runs("200");
      await until("the value in force", async () => (await box.inputValue()) === "200");
    }
    for (const value of ["199", "198"]) {
      await page.keyboard.press("ArrowDown");
      await runs(value);
    }
    await page.getByTitle("Back to 7").click();
    await runs("7");
    await page.getByRole("combobox", { name: "mood" }).selectOption("cross");
    await until("the mood", async () => (await server.lua(room, "settings.mood")) === '"cross"');
    await page.getByRole("tab", { name: "Profile" }).click();
    await page.locator("tr", { hasText: "door.slammed" }).getByText("1 failed").waitFor();
    await page.getByRole("tab", { name: "Errors 1" }).click();
    await page.locator(".error").getByText("too loud").waitFor();
  });

  it("keeps a changed setting when an answer from before the change comes late", async () => {
    const room = await server.open("patient", { name: "Late", settings: { patience: 50 } });
    const page = await visit("Late");
    const box = page.getByLabel("patience, exactly");
    await box.focus();
    const held: (() => Promise<void>)[] = [];
    await page.route(`**/api/rooms/${room}`, async (route) => {
      const json = await server.api("GET", `rooms/${room}`);
      held.push(() => route.fulfill({ json }));
    });
    const answerLate = await until("a poll", () => held[0]);
    const changed = page.waitForEvent("requestfinished", (sent) => sent.method() === "PATCH");
    await page.keyboard.press("ArrowUp");
    await changed;
    await answerLate();
    await until("the next poll", () => held[1]);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.equal(await box.inputValue(), "51");
  });

  it("prints at the prompt, names an error's line, and remembers what was typed", async () => {
    await server.open("patient", { name: "Typing" });
    const page = await visit("Typing");
    const prompt = page.getByLabel("Lua");
    const code = "print('one', 2)\nlocal t\nreturn t.x";
    await prompt.fill(code);
    await prompt.press("Enter");
    await page
      .locator(".printed")
      .getByText(/one\s2/)
      .waitFor();
    await page.locator(".prompt .bad").getByText("line 3: attempt to index").waitFor();
    await page.reload();
    await prompt.fill("half a lin");
    await prompt.press("ArrowDown");
    await prompt.press("ArrowUp");
    assert.equal(await prompt.inputValue(), code);
    await prompt.press("Control+End");
    await prompt.press("ArrowDown");
    assert.equal(await prompt.inputValue(), "half a lin");
  });

  it("says so when the server hangs", async () => {
    const page = await visit("Overview");
    await page.evaluate(() => {
      const timeout = AbortSignal.timeout.bind(AbortSignal);
      AbortSignal.timeout = (milliseconds) => timeout(milliseconds / 10);
    });
    server.program.child.kill("SIGSTOP");
    await page
      .getByText("has not answered for 5 s")
      .waitFor()
      .finally(() => server.program.child.kill("SIGCONT"));
  });

  it("changes the game with a slider", async () => {
    const room = await server.open("arena", { name: "Sliders" });
    const player = await chromium.join(server, room, "Ada");
    const page = await visit("Sliders");
    await until("the live view", () => spot(page, "#ff00aa"));
    await page.getByLabel("speed", { exact: true }).fill("17");
    await until(
      "the avatar's new speed",
      async () => Number(await server.lua(room, "room:entities()[1].speed")) === 17,
    );
    await player.getByText("Reloaded").waitFor();
    await page.getByTitle("Back to 6").click();
    await until(
      "its old speed",
      async () => Number(await server.lua(room, "room:entities()[1].speed")) === 6,
    );
  });

  it("pauses and steps a room, runs Lua in it, and shows its state and profile", async () => {
    const room = await server.open("arena", { name: "Bench" });
    const page = await visit("Bench");
    await press(page, "Pause");
    await page.getByRole("button", { name: "Resume" }).waitFor();
    const { tick } = await server.api<{ tick: number }>("GET", `rooms/${room}`);
    await press(page, "Step");
    await page
      .locator(".tick")
      .getByText(String(tick + 1), { exact: true })
      .waitFor();

    await page.getByLabel("Lua").fill("room.state.quest = { done = 6 * 7 }; return 6 * 9");
    await page.keyboard.press("Enter");
    await page.locator(".prompt .result").getByText("54").waitFor();
    await page.getByRole("tab", { name: "State" }).click();
    await page.locator("summary", { hasText: "quest" }).click();
    await page.getByText("done: 42").waitFor();

    await press(page, "Add a bot");
    await page.getByRole("tab", { name: "Profile" }).click();
    await page
      .locator("tr", { hasText: "join" })
      .getByRole("cell", { name: "1", exact: true })
      .waitFor();
    await press(page, "Close");
    await page.locator("nav").getByText("Bench").waitFor({ state: "detached" });
    await page.getByText("This room has closed").waitFor();
    assert.equal(await page.locator("main button").count(), 0);
  });

  it("lists a waiting task by name, with its line, its wait and its locals", async () => {
    const room = await server.open("patient", { name: "Patient" });
    await server.lua(room, "room:run('knock', 3)");
    const page = await visit("Patient");
    await page.getByRole("tab", { name: "State" }).click();
    for (const branch of ["tasks", "knock", "locals"])
      await page.locator("summary", { hasText: branch }).click();
    for (const leaf of ['init.lua:3"', 'event: "door.opened"', "times: 3"])
      await page.locator(".leaf", { hasText: leaf }).waitFor();
  });

  it("kicks and bans, and shows names as they were typed", async () => {
    const room = await server.open("arena", { name: "Crowd" });
    const client = await Client.connect(server.socket, { name: MARKUP });
    await client.joinRoom({ room });
    const page = await visit("Crowd");
    await page.getByRole("tab", { name: "Players" }).click();
    const left = client.once("left");
    await page.locator("tr", { hasText: MARKUP }).getByText("Kick").click();
    assert.equal((await left).asked, false);

    await page.locator("nav").getByText("Players").click();
    await page.locator("tr", { hasText: MARKUP }).getByText("Ban").click();
    await until("the ban", () => client.failure?.code === "banned");
    await page.locator("tr", { hasText: "Lift" }).getByText(MARKUP).waitFor();
    assert.equal(await page.locator("#bad").count(), 0);
    await press(page, "Lift");
    await page.getByText("Nobody is banned").waitFor();
  });

  it("reloads, shows a script's error with its traceback, and rolls back", async () => {
    const room = await server.open("arena");
    const page = await visit("Modes");
    const arena = page.getByRole("region", { name: "arena" });
    edit(join(modes, "arena/init.lua"), "line.text })", "line.text.no.such })");
    await arena.getByRole("button", { name: "Reload" }).click();
    await page.getByRole("status").getByText("arena reloaded").waitFor();

    const client = await Client.connect(server.socket, { name: "Ada" });
    await client.joinRoom({ room });
    client.send("say", { text: "hello" });
    await page.locator("nav").getByText("Errors").click();
    await page
      .locator(".error .bad")
      .getByText(/init\.lua:\d+: attempt to index/)
      .waitFor();
    assert.match((await page.locator(".error pre.faint").first().textContent()) ?? "", /init\.lua/);

    await page.locator("nav").getByText("Modes").click();
    const reloaded = client.once("reloaded");
    await arena.getByRole("button", { name: "Roll back" }).click();
    await reloaded;
    await arena.getByText("The files on disk differ").waitFor();
    client.send("say", { text: "again" });
    assert.equal((await client.once("packet")).fields.text, "again");
    client.close();

    await page.locator("nav").getByText("Nodes").click();
    await page.getByText("this one").waitFor();
  });

  it("says that an edit was refused, and forces it past its rehearsal", async () => {
    const own = copyModes();
    const quiet = await Server.start(own, "--no-watch");
    const room = await quiet.open("arena");
    const page = await visit("Modes", quiet);
    const arena = page.getByRole("region", { name: "arena" });
    edit(join(own, "arena/init.lua"), '"I am here"', "choice.no.such");
    edit(join(own, "arena/init.lua"), "first edition", "second edition");
    await arena.getByRole("button", { name: "Reload" }).click();
    const refusal = arena.locator(".alert", { hasText: "were refused" });
    await refusal.getByText(/init\.lua:\d+: attempt to index/).waitFor();
    assert.match(await quiet.lua(room, "room.motto"), /first edition/);
    await page.locator("nav").getByText(room).click();
    await page.getByRole("button", { name: "Pause" }).waitFor();
    await page.getByText("were refused").waitFor();
    await page.goBack();

    await arena.getByRole("button", { name: "Force" }).click();
    await page.getByRole("status").getByText("arena reloaded in 1 room").waitFor();
    await refusal.waitFor({ state: "detached" });
    assert.match(await quiet.lua(room, "room.motto"), /second edition/);
    assert.doesNotMatch(await page.getByRole("region", { name: "double" }).innerText(), /never/);

    edit(join(own, "controls/init.lua"), "game.mode", "\ngame.mode");
    await press(page, "Reload all");
    await page.locator(".message.faint").getByText("controls has no open room").waitFor();
  });

  it("lists each leaderboard, with as many rows as are asked for", async () => {
    const board = "laps & time/é";
    const room = await server.open("arena");
    for (let score = 1; score <= 11; score++) {
      const client = await Client.connect(server.socket, { name: score > 1 ? "Ada" : MARKUP });
      await client.joinRoom({ room });
      await server.lua(
        room,
        `room:submit("${board}", room:player(${client.player}), ${score} * 1.1)`,
      );
      const left = client.once("left");
      client.leaveRoom();
      await left;
      client.close();
    }
    const path = `leaderboards/arena?board=${encodeURIComponent(board)}&count=20`;
    await until(
      "the scores to be stored",
      async () => (await server.api<{ rows: unknown[] }>("GET", path)).rows.length === 11,
    );

    const page = await visit("Leaderboards");
    const rows = page.getByRole("region", { name: `arena: ${board}` }).locator("tbody tr");
    await rows.first().waitFor();
    assert.equal(await rows.count(), 10);
    assert.match(await rows.first().innerText(), /^1\s+Ada\s+\d+\s+12[.,]1$/);
    await page.getByLabel("Rows").selectOption("Top 100");
    await rows.nth(10).getByText(MARKUP).waitFor();
    assert.equal(await page.locator("#bad").count(), 0);
  });

  it("drains a node once there is another, and lets it take rooms again", async () => {
    const redis = await startRedis();
    const node = () => Server.start(copyModes(), "--no-watch", "--redis", redis);
    const first = await node();
    const room = await first.open("arena");
    const client = await Client.connect(first.socket, { name: "Ada" });
    try {
      await client.joinRoom({ room });
      const page = await visit("Nodes", first);
      const told = (text: string) => page.getByRole("status").getByText(text).waitFor();
      await press(page, "Drain this node");
      await told("no other node");

      const second = await node();
      await until(
        "the second node to be listed",
        async () => (await first.api<{ nodes: unknown[] }>("GET", "nodes")).nodes.length === 2,
      );
      let followed = false;
      void client.once("joined").then(() => (followed = true));
      await press(page, "Drain this node");
      await told("Moved 1 room. This node is empty.");
      await until("Ada to follow the room", () => followed);
      assert.match(await second.lua(room, "room:players()[1].name"), /Ada/);

      const draining = page.locator("tr", { hasText: "this one" }).getByText("draining");
      await draining.waitFor();
      await press(page, "Take rooms again");
      await draining.waitFor({ state: "detached" });
      await first.open("arena");
    } finally {
      client.close();
    }
  });
});
