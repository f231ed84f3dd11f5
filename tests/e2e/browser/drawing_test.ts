// What the server draws over the console's view of a room.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { BINARY, cleanUp, Program, scratch, Server, TOKEN, until } from "./server.js";

const YARD = `game.mode {}
game.map("yard", {
  bounds = { min = { x = -20, y = -10 }, max = { x = 20, y = 10 } },
  walls = { { min = { x = 4, y = -10 }, max = { x = 5, y = 6 } } },
})
game.entity("crate", { shape = "box", size = { x = 3, y = 2, z = 1 } })
game.entity("ghoul", { mover = "seek", speed = 0.001, navigate = true })
game.on("start", function()
  room:spawn("ghoul", { x = 15, y = -5 }).target = room:spawn("crate", { x = -10 })
end)
game.on("tick", function()
  debug_draw.circle({ x = -10, y = 0 }, 5, "#f0f")
  debug_draw.text({ x = -10, y = 7 }, "<b>in reach</b>")
  if room.tick == 20 then
    debug_draw.box({ x = 10, y = 0 }, 4, "#00f")
    room:mark("the box")
  end
end)`;

/** Whether any pixel of the drawing has that colour, given as "red,green,blue". */
function shows(page: Page, color: string): Promise<boolean> {
  return page.locator("canvas.drawing").evaluate((canvas: HTMLCanvasElement, wanted) => {
    const pen = canvas.width > 0 ? canvas.getContext("2d") : undefined;
    const pixels = pen?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    for (let at = 0; at < pixels.length; at += 4)
      if (pixels[at + 3] === 255 && pixels.slice(at, at + 3).join() === wanted) return true;
    return false;
  }, color);
}

after(cleanUp);

it("shows what scripts draw, and shapes and routes by their switches, live and replayed", async () => {
  const mode = join(scratch(), "yard");
  mkdirSync(mode);
  writeFileSync(join(mode, "init.lua"), YARD);
  const [server, chromium] = await Promise.all([
    Server.start(mode, "--limit", "empty_room_ms=600000"),
    Chromium.launch(),
  ]);
  try {
    const room = await server.open("yard");
    const page = await chromium.open(`${server.url}/console#token=${TOKEN}`, {
      viewport: { width: 1100, height: 640 },
    });
    await page.goto(`${server.url}/console#/rooms/${room}`);
    await until("the script's circle", () => shows(page, "255,0,255"));
    for (const [name, color] of Object.entries({ Shapes: "0,255,0", Routes: "0,255,255" })) {
      assert(!(await shows(page, color)));
      await page.getByLabel(name).check();
      await until(name, () => shows(page, color));
    }
    await page.getByLabel("debug_draw").uncheck();
    await until("the circle to go", async () => !(await shows(page, "255,0,255")));
    await assert.rejects(server.api("GET", `rooms/${room}/drawing?layers=walls`), /has the layers/);

    const recording = join(scratch(), "yard.mtrec");
    execFileSync(BINARY, ["sim", mode, "--bots", "0", "--ticks", "20", "--record", recording]);
    const replay = new Program(BINARY, "replay", recording, "--serve");
    await page.goto(await replay.printed(/Console: +(\S+)\n/));
    await page.getByRole("button", { name: "the box" }).first().click();
    await until("the box of that tick", () => shows(page, "0,0,255"));
  } finally {
    await chromium.close();
  }
});
