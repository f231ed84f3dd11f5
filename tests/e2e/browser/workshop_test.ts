// The console's editor and its replays.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Client } from "../../../runtime/web/src/client/index.js";
import { Chromium, spot } from "./browser.js";
import { BINARY, cleanUp, edit, Program, scratch, Server, TOKEN, until } from "./server.js";

const HIDE = `local settings = game.settings { prize = { default = 3, min = 1, max = 9 } }
game.mode { tick_rate = 20, look = { span = 30 } }
game.entity("seeker", { radius = 1, look = { color = "#00ff11" } })
game.entity("secret", { radius = 1, visible = "owner", look = { color = "#ff00aa" } })
game.on("join", function(player)
  player.avatar = room:spawn("seeker", {})
  room:spawn("secret", { x = 4 })
end)
game.on("hide.broken", function()
  room.state.won = settings.prize
  room:mark("last try")
  error("no such luck")
end)
`;
const AS_ON_WINDOWS = `\uFEFF${HIDE.replaceAll("\n", "\r\n")}`;
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

describe("the console as a workshop", () => {
  let chromium: Chromium;
  before(async () => (chromium = await Chromium.launch()));
  afterEach(() => chromium.closePages());
  after(() => chromium.close().finally(cleanUp));

  async function serve(source: string) {
    const folder = join(scratch(), "hide");
    const script = join(folder, "init.lua");
    mkdirSync(folder);
    writeFileSync(script, source);
    const server = await Server.start(folder, "--edit", "--no-watch");
    return { folder, script, server, room: await server.open("hide", { bots: 2 }) };
  }

  const open = (link: string) => chromium.open(link, { viewport: { width: 1200, height: 760 } });
  const press = (page: Page, name: string) =>
    page.getByRole("button", { name, exact: true }).click();
  const follow = (page: Page, name: string) => page.getByRole("link", { name }).first().click();
  const told = (page: Page, text: string | RegExp) =>
    page.getByRole("status").getByText(text).waitFor();

  it("edits, saves, tests and compares a mode", async () => {
    const { folder, script, server, room } = await serve(AS_ON_WINDOWS);
    writeFileSync(join(folder, "hide_test.lua"), 'test("is fair", function() assert(1 == 2) end)');
    const page = await open(`${server.url}/console#token=${TOKEN}`);
    await follow(page, room);
    await page.getByLabel("prize", { exact: true }).fill("7");
    await press(page, "Save as default");
    await told(page, "Saved hide/init.lua");
    const tuned = AS_ON_WINDOWS.replace("default = 3", "default = 7");
    assert.equal(readFileSync(script, "utf8"), tuned);
    assert(
      !(await page.evaluate(() =>
        performance.getEntries().some(({ name }) => name.includes("editor.js")),
      )),
    );

    await follow(page, "Files");
    await page.locator(".cm-content").press("Control+End");
    await page.keyboard.type("game.on_pa");
    await page.getByRole("option", { name: "on_packet" }).waitFor();
    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText("oops here");
    await page.keyboard.press("Control+s");
    await told(page, "it is not live");
    await page.locator(".cm-lintRange-error", { hasText: "oops" }).first().waitFor();

    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText("-- mine");
    edit(script, "oops here", "-- theirs");
    await page.keyboard.press("Control+s");
    await told(page, "has changed since it was opened");
    assert.equal(readFileSync(script, "utf8"), `${tuned}-- theirs`);
    await press(page, "Keep mine, to save over it");
    await press(page, "Save");
    await told(page, "reloaded in 1 room");
    assert.equal(readFileSync(script, "utf8"), `${tuned}-- mine`);
    await page.locator(".problem").waitFor({ state: "detached" });

    const dataTransfer = await page.evaluateHandle((base64) => {
      const transfer = new DataTransfer();
      transfer.items.add(
        new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], "dot.png"),
      );
      return transfer;
    }, PIXEL);
    await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
    await until("the image", () => existsSync(join(folder, "dot.png")));
    await press(page, "Run the tests");
    await page.getByRole("region", { name: "Tests" }).getByText("0 passed, 1 failed").waitFor();
    await follow(page, "dot.png");
    await page.getByText("(1 × 1)").waitFor();
    await follow(page, "init.lua");
    await page.locator(".cm-activeLine", { hasText: "-- mine" }).waitFor();
    await page.locator(".cm-content").press("Control+z");
    await page.locator(".cm-activeLine", { hasText: "oops here" }).waitFor();

    const notes = join(folder, "notes.txt");
    const long = `top${"\n".repeat(300)}end`;
    writeFileSync(notes, long);
    await page.goto(`${server.url}/console#/files/hide%2Fnotes.txt`);
    await page.getByRole("textbox", { name: "notes.txt" }).press("Control+End");
    await page.locator(".cm-activeLine", { hasText: "end" }).waitFor();
    await page.keyboard.insertText("\nsaid\naloud");
    await page.keyboard.press("Control+s");
    await told(page, "Saved hide/notes.txt");
    assert.equal(readFileSync(notes, "utf8"), `${long}\nsaid\naloud`);

    await follow(page, "Compare versions");
    await page.locator(".cm-changedLine", { hasText: "-- mine" }).waitFor();
  });

  it("watches an error, and the same match under edited rules", async () => {
    const { folder, script, server, room } = await serve(HIDE);
    const client = await Client.connect(server.socket, { name: "Ada" });
    await client.joinRoom({ room });
    await server.api("POST", `rooms/${room}/step`, { ticks: 4 });
    await server.lua(room, "game.emit('hide.broken')");
    client.close();
    const recording = await server.program.printed(/moontick replay (\S+)/);

    const live = await open(`${server.url}/console#token=${TOKEN}`);
    await follow(live, "Errors");
    await follow(live, "Watch");
    await live.getByRole("region", { name: "Marks" }).getByText("no such luck").waitFor();
    await live.close();

    edit(script, "default = 3", "default = 5");
    const replay = new Program(BINARY, "replay", recording, "--serve", "--scripts", folder);
    const page = await open(await replay.printed(/Console: +(\S+)\n/));
    const recorded = page.getByRole("region", { name: "As recorded" });
    const edited = page.getByRole("region", { name: "As edited" });
    await recorded.getByRole("button", { name: "last try" }).click();
    for (const [course, won] of [
      [recorded, 3],
      [edited, 5],
    ] as const) {
      await course.locator("summary", { hasText: /^room/ }).waitFor();
      for (const code of ["room.state.won = 100", "room.state.won * 11"]) {
        await course.getByLabel("Lua").fill(code);
        await page.keyboard.press("Enter");
      }
      await course
        .locator(".result")
        .getByText(String(11 * won), { exact: true })
        .waitFor();
      await course.getByText(`won: ${won}`).waitFor();
    }
    await recorded.getByLabel("Lua").fill("local t\nreturn t.x");
    await recorded.getByLabel("Lua").press("Enter");
    await recorded.getByText("line 2: attempt to index").waitFor();

    const view = page.getByLabel("View");
    for (const label of ["As Ada saw it", await view.getByText("a bot").first().innerText()]) {
      await view.selectOption("Everything");
      await until("what nobody may see", () => spot(page, "#ff00aa"));
      await view.selectOption(label);
      await until(label, async () => !(await spot(page, "#ff00aa")) && spot(page, "#00ff11"));
    }

    await press(page, "A tick back");
    await recorded.getByText("won: 3").waitFor({ state: "detached" });
    await press(page, "Play");
    await recorded.getByText("won: 3").waitFor();
  });
});
