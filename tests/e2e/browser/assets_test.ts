// Sprites, tiles and sounds on the play page, judged by the canvas's pixels and the samples played.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import {
  GALLERY,
  GREEN,
  makeGallery,
  paint,
  RED,
  shows,
  showsTheGallery,
  wav,
  type Tab,
} from "./gallery.js";
import { startRedis } from "./redis.js";
import { cleanUp, edit, Server, until } from "./server.js";

interface Heard {
  seconds: number;
  peak: number;
  pan: number;
  loops: boolean;
}

let server: Server;
let room: string;

function listen(tab: Tab): Promise<void> {
  return tab.evaluate(() => {
    const heard: Heard[] = [];
    let panner: StereoPannerNode;
    Object.assign(window, {
      heard,
      StereoPannerNode: class extends StereoPannerNode {
        constructor(...given: ConstructorParameters<typeof StereoPannerNode>) {
          super(...given);
          panner = this.valueOf() as StereoPannerNode;
        }
      },
      AudioBufferSourceNode: class extends AudioBufferSourceNode {
        private readonly panner = panner;
        override start() {
          super.start();
          if (!(this.context instanceof AudioContext) || !this.buffer) return;
          heard.push({
            seconds: Math.round(this.buffer.duration * 100) / 100,
            peak: this.buffer.getChannelData(0).reduce((most, each) => Math.max(most, each), 0),
            pan: this.panner.pan.value,
            loops: this.loop,
          });
        }
      },
    });
  }, undefined);
}

/** The gallery's sounds are told apart by their lengths. */
function hears(tab: Tab, seconds: number, cause?: string): Promise<Heard> {
  return until(`a sound of ${seconds} s`, async () => {
    if (cause) await server.lua(room, cause);
    const all = await tab.evaluate(
      () => (window as unknown as { heard: Heard[] }).heard,
      undefined,
    );
    return all.find((heard) => heard.seconds === seconds);
  });
}

describe("a mode's images and sounds", () => {
  let chromium: Chromium;
  let page: Page;

  before(async () => {
    chromium = await Chromium.launch();
    page = await chromium.open("about:blank", { frameMilliseconds: 150 });
    await makeGallery(page);
    server = await Server.start(GALLERY, "--limit", "empty_room_ms=600000");
    room = await server.open("gallery");
  });
  after(cleanUp);
  after(() => chromium.close());

  it("come from the room's node, whichever served the page", async () => {
    const redis = await startRedis();
    const node = () => Server.start(GALLERY, "--no-watch", "--redis", redis);
    const [home, away] = [await node(), await node()];
    const tab = await chromium.join(home, await away.open("gallery"), "Ada");
    await shows(tab, [1, 1, RED]);
    const fetched = await tab.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name),
    );
    const images = fetched.filter((url) => url.endsWith(".png"));
    assert.deepEqual(
      images.map((url) => new URL(url).port),
      [new URL(away.url).port],
    );
    await tab.close();
    for (const each of [home, away]) each.program.child.kill("SIGKILL");
  });

  it("show a progress bar while they load, and then are drawn", async () => {
    let release = () => undefined as unknown;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/assets/*.png", (route) => held.then(() => route.continue()));
    await page.goto(`${server.url}/#room=${room}`);
    await listen(page);
    await page.getByLabel("Your name").fill("Ada");
    await page.locator("[data-invited=true] button").click();
    await page.getByRole("progressbar").waitFor();
    release();
    await page.getByRole("progressbar").waitFor({ state: "hidden" });
    await showsTheGallery(page);
  });

  it("are heard from where they happen, under music that follows the room", async () => {
    assert((await hears(page, 1)).loops);
    await server.lua(room, "room.tense = true");
    assert((await hears(page, 2)).loops);
    const zap = await hears(page, 0.1, 'room:play("zap", { at = { x = 0, y = 4 } })');
    assert(zap.pan < -0.2 && zap.peak > 0.1 && !zap.loops, JSON.stringify(zap));
    const bell = await hears(page, 0.25, 'room:broadcast("rung", { at = { x = 8, y = 4 } })');
    assert(bell.pan > 0.2 && bell.peak > 0.1, JSON.stringify(bell));
    assert((await hears(page, 0.4, 'room:play("horn")')).peak > 0.1);
  });

  it("have volumes that the browser remembers", async () => {
    await page.getByRole("button", { name: "Sound" }).click();
    await page.getByLabel("Music").fill("25");
    assert.equal(await page.evaluate(() => localStorage.getItem("moontick.volume.music")), "0.25");
    // A slider keeps only the keys that work it.
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.getByLabel("Music").inputValue(), "30");
    await page.keyboard.press("Escape");
    await page.getByLabel("Music").waitFor({ state: "detached" });
  });

  it("change when they are saved, and stay when the new file is broken", async () => {
    await paint(page, "a.png", GREEN);
    edit(join(GALLERY, "tiles.svg"), 'fill="#f00"', 'fill="#0ff"');
    writeFileSync(join(GALLERY, "bell.wav"), wav(0.5));
    await shows(page, [1, 1, GREEN], [0.25, 3.75, "#00ffff"]);
    await hears(page, 0.5, 'room:play("bell")');

    // Only a decoder can tell that this one is broken.
    writeFileSync(join(GALLERY, "bell.wav"), wav(0.75).fill(0, 20, 36));
    await page.getByText('The sound "bell" didn\'t load').waitFor();
    await page.evaluate("heard.length = 0");
    await hears(page, 0.5, 'room:play("bell")');

    writeFileSync(join(GALLERY, "a.png"), "not an image");
    await page.getByText(/init.lua:\d+: sprite "a": .*a.png:1: this is not a PNG/).waitFor();
    await shows(page, [1, 1, GREEN]);
  });

  it("play a clip when the script says so", async () => {
    await server.lua(room, 'room:entities("statue")[1]:animate("blush")');
    await shows(page, [0.5, 6, RED], [1.5, 6, RED]);
    await chromium.closePages();
  });
});
