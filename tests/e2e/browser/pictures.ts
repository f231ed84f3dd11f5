// Takes the pictures of the README and the tutorial, into docs/images. It needs ImageMagick.
//
//     cmake --build build --target pictures

import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { BINARY, cleanUp, ROOT, scratch, Server, TOKEN, until } from "./server.js";

const IMAGES = join(ROOT, "docs/images");
const FILM_HEIGHT = 420;
const FRAMES_A_SECOND = 10;

interface Size {
  width: number;
  height: number;
}

interface Shot {
  time: number;
  png: Buffer;
}

function restyle(page: Page, rules: string): Promise<void> {
  return page.evaluate((text) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    document.adoptedStyleSheets = [sheet];
  }, rules);
}

function magick(...parameters: string[]): void {
  execFileSync(process.env.MAGICK ?? "convert", parameters);
}

async function photograph(page: Page, name: string): Promise<void> {
  const path = join(scratch(), "page.png");
  await page.screenshot({ path });
  magick(path, "+dither", "-colors", "255", "-strip", `PNG8:${join(IMAGES, `${name}.png`)}`);
}

async function play(chromium: Chromium, server: Server, room: string, viewport: Size) {
  const page = await chromium.join(server, room, "You", { frameMilliseconds: 40 });
  await server.lua(
    room,
    "for _, p in ipairs(room:players()) do if not p.is_bot then room.state.you = p end end",
  );
  await server.lua(room, "room.state.you.camera = { x = 0, y = 0 }");
  await page.setViewportSize(viewport);
  await page.keyboard.press("h"); // The help opens by itself the first time.
  return page;
}

async function tutorial(chromium: Chromium): Promise<void> {
  const folder = scratch();
  execFileSync(BINARY, ["new", "coins"], { cwd: folder });
  const server = await Server.start(folder, "--no-watch");
  const room = await server.open("coins", { bots: 3 });
  const page = await play(chromium, server, room, { width: 900, height: 540 });
  const follow = async (...steps: string[]) => {
    const python = process.env.MOONTICK_PYTHON ?? "python3";
    execFileSync(python, [join(ROOT, "tests/e2e/tutorial.py"), folder, ...steps]);
    await server.api("POST", "reload", {});
  };
  const reach = (state: string) =>
    until(state, async () => (await server.lua(room, state)) === "true");

  await server.lua(room, "room.state.you.avatar:teleport { x = -4, y = -2 }");
  await reach("room.time > 8");
  await server.lua(room, "for x = -9, 9, 6 do room:spawn('coin', { x = x, y = x % 7 - 3 }) end");
  await page.waitForTimeout(400);
  await photograph(page, "tutorial-start");

  await follow("3", "5");
  await page.waitForTimeout(1500);
  await photograph(page, "tutorial-sprite");

  await follow("6", "7", "8");
  await reach("#room:entities('coin') > 18");
  await photograph(page, "tutorial-task");

  execFileSync(BINARY, ["new", "magnet", "--mod"], { cwd: folder });
  await follow("10");
  await page.getByRole("button", { name: "Leave" }).click();
  await page.getByRole("button", { name: "Make a room" }).click();
  await page.getByRole("group", { name: "Mods" }).getByText("Magnet", { exact: true }).click();
  await photograph(page, "tutorial-mod");
  await chromium.closePages();
  await server.program.stop();
}

/** Films the editor and the play page at once, so take it on a machine that is not busy. */
async function liveEdit(chromium: Chromium): Promise<void> {
  const folder = join(scratch(), "football");
  cpSync(join(ROOT, "scripts/game/football"), folder, { recursive: true });
  const server = await Server.start(folder, "--edit", "--no-watch");
  const room = await server.open("football", { bots: 5 });

  const viewport = { width: 400, height: 800 };
  const editor = await chromium.open(`${server.url}/console#token=${TOKEN}`, { viewport });
  await editor.getByRole("link", { name: "Files" }).click();
  await restyle(editor, `.workbench { grid-template-rows: 180px ${FILM_HEIGHT}px !important }`);
  await editor.locator(".cm-content").waitFor();
  const panel = editor.locator(".workbench > .panel.stack");
  const line = editor.locator(".cm-line", { hasText: "radius = 0.4," });
  await until("the line", async () => {
    await editor.locator(".cm-scroller").evaluate((scroller) => scroller.scrollBy(0, 200));
    return (await line.count()) > 0;
  });
  await line.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await line.click();
  await editor.keyboard.press("End");
  await editor.keyboard.press("ArrowLeft");

  const page = await play(chromium, server, room, { width: 660, height: FILM_HEIGHT });
  await restyle(page, ".at-menu, .at-side, .at-own { display: none }");
  await until("the match", async () => (await server.lua(room, "room.time > 5")) === "true");

  const [left, right]: [Shot[], Shot[]] = [[], []];
  const hold = async (milliseconds: number) => {
    left.push({ time: Date.now(), png: await panel.screenshot({ caret: "initial" }) });
    await page.waitForTimeout(milliseconds);
  };
  const session = await page.context().newCDPSession(page);
  session.on("Page.screencastFrame", ({ data, metadata, sessionId }) => {
    right.push({ time: 1000 * (metadata.timestamp ?? 0), png: Buffer.from(data, "base64") });
    session.send("Page.screencastFrameAck", { sessionId }).catch(() => undefined);
  });
  await session.send("Page.startScreencast", { format: "png" });
  await until("a frame", () => right.length > 0);

  const start = Date.now();
  await hold(1500);
  for (const key of ["Backspace", "Backspace", "Backspace", "2"]) {
    await editor.keyboard.press(key);
    await hold(100);
  }
  await hold(300);
  await editor.keyboard.press("Control+s");
  await editor.getByRole("status").getByText("reloaded").waitFor();
  await hold(4000);
  const end = Date.now();
  await chromium.closePages();
  makeFilm([left, right], start, end);
}

/** Puts the latest shot of each side next to each other, for each frame. */
function makeFilm(sides: Shot[][], start: number, end: number): void {
  const frames = scratch();
  for (let time = start; time < end; time += 1000 / FRAMES_A_SECOND) {
    const paths = sides.map((shots, side) => {
      const shot = shots.filter((each, index) => index === 0 || each.time <= time).pop();
      const path = join(frames, `${side}.png`);
      writeFileSync(path, shot?.png ?? "");
      return path;
    });
    magick(...paths, "+append", "+repage", join(frames, `frame-${time}.miff`));
  }
  const delay = String(100 / FRAMES_A_SECOND);
  const palette = join(frames, "palette.gif");
  magick(
    join(frames, "frame-*.miff"),
    "-sample",
    "25%",
    "-append",
    "+dither",
    "-colors",
    "80",
    palette,
  );
  magick(
    ...["-delay", delay, "-loop", "0", join(frames, "frame-*.miff"), "+dither", "-remap", palette],
    ...["-layers", "Optimize", join(IMAGES, "live-edit.gif")],
  );
}

const chromium = await Chromium.launch();
try {
  for (const take of [tutorial, liveEdit])
    if (process.argv.length < 3 || process.argv.includes(take.name)) await take(chromium);
} finally {
  await chromium.close();
  cleanUp();
}
