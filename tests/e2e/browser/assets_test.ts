// Sprites, tiles and sounds on the play page, judged by the canvas's pixels and the samples played.

import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium } from "./browser.js";
import { Firefox } from "./firefox.js";
import { cleanUp, edit, HERE, scratch, Server, until } from "./server.js";

/** What a page of either browser can do. */
interface Tab {
  evaluate<Result, Argument>(
    run: (argument: Argument) => Result,
    argument: Argument,
  ): Promise<Result>;
}

interface Heard {
  seconds: number;
  peak: number;
  pan: number;
  loops: boolean;
}

const [RED, GREEN, BLUE, YELLOW] = ["#ff0000", "#00ff00", "#0000ff", "#ffff00"];

const folder = join(scratch(), "gallery");
let server: Server;
let room: string;

type Spot = [x: number, y: number, color: string];

/** The gallery's camera shows eight units, around (4, 4). */
function colorsAt(tab: Tab, spots: Spot[]): Promise<string[]> {
  return tab.evaluate((points) => {
    const canvas = document.querySelector<HTMLCanvasElement>(".game > canvas");
    const { width = 0, height = 0 } = canvas ?? {};
    const scale = Math.min(width, height) / 8;
    return points.map(([x, y]) => {
      const [left, top] = [width / 2 + (x - 4) * scale, height / 2 - (y - 4) * scale];
      const pixel = [...(canvas?.getContext("2d")?.getImageData(left, top, 1, 1).data ?? [])];
      // A lossy image is a little off.
      const digits = pixel.map((part) => (part > 240 ? "ff" : part < 15 ? "00" : "??"));
      return `#${digits.slice(0, 3).join("")}`;
    });
  }, spots);
}

async function shows(tab: Tab, ...spots: Spot[]): Promise<void> {
  const wanted = spots.map(([, , color]) => color).join();
  await until(spots.join(" and "), async () => (await colorsAt(tab, spots)).join() === wanted);
}

async function showsTheGallery(tab: Tab): Promise<void> {
  // A tile with a red top left corner: as it is, flipped across, flipped down, and turned.
  await shows(tab, [0.25, 3.75, RED], [1.75, 3.75, RED], [2.25, 3.25, RED], [3.75, 3.75, RED]);
  await shows(tab, [0.75, 3.75, GREEN], [1.25, 3.75, GREEN], [3.75, 3.25, GREEN]);
  // An animated tile, a tile object, and a layer that covers a statue.
  for (const color of [YELLOW, BLUE]) await shows(tab, [5.5, 3.5, color]);
  await shows(tab, [6.5, 3.5, RED], [7.5, 3.5, GREEN], [7.5, 5.5, YELLOW]);
  // A statue is white on the left and green on the right: as it is, facing left, and tinted.
  await shows(tab, [0.5, 6, "#ffffff"], [1.5, 6, GREEN], [2.5, 6, GREEN], [3.5, 6, "#ffffff"]);
  await shows(tab, [4.5, 6, YELLOW], [5.5, 6, GREEN]);
  // A PNG, a WebP, and a stream of particles.
  await shows(tab, [1, 1, RED], [3, 1, BLUE], [5, 1, YELLOW]);
}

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

function wav(seconds: number): Buffer {
  const samples = Buffer.from(
    Array.from({ length: 8000 * seconds }, (_, at) => (at & 8 ? 64 : 192)),
  );
  const header = Buffer.from(
    "RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\b\0data....",
  );
  header.writeUInt32LE(36 + samples.length, 4);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

async function paint(page: Page, file: string, color: string): Promise<void> {
  const url = await page.evaluate(
    (wanted) => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
      Object.assign(canvas.getContext("2d") ?? {}, { fillStyle: wanted.color });
      canvas.getContext("2d")?.fillRect(0, 0, 8, 8);
      return canvas.toDataURL(`image/${wanted.file.split(".")[1] ?? ""}`);
    },
    { file, color },
  );
  writeFileSync(join(folder, file), Buffer.from(url.split(",")[1] ?? "", "base64"));
}

describe("a mode's images and sounds", () => {
  let chromium: Chromium;
  let page: Page;

  before(async () => {
    chromium = await Chromium.launch();
    page = await chromium.open("about:blank", { frameMilliseconds: 150 });
    cpSync(join(HERE, "gallery"), folder, { recursive: true });
    await paint(page, "a.png", RED);
    await paint(page, "b.webp", BLUE);
    writeFileSync(join(folder, "bell.wav"), wav(0.25));
    server = await Server.start(folder, "--limit", "empty_room_ms=600000");
    room = await server.open("gallery");
  });
  after(cleanUp);
  after(() => chromium.close());

  it("are drawn in Firefox", async (test) => {
    const firefox = await Firefox.launch();
    test.after(() => firefox.close());
    const tab = await firefox.open(`${server.url}/#room=${room}`);
    await tab.locator("[data-invited=true] button").click();
    await showsTheGallery(tab as Tab);
    assert.doesNotMatch(await tab.content(), /didn't load/);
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
  });

  it("have volumes that the browser remembers", async () => {
    await page.getByRole("button", { name: "Sound" }).click();
    await page.getByLabel("Music").fill("25");
    assert.equal(await page.evaluate(() => localStorage.getItem("moontick.volume.music")), "0.25");
  });

  it("change when they are saved, and stay when the new file is broken", async () => {
    await paint(page, "a.png", GREEN);
    edit(join(folder, "tiles.svg"), 'fill="#f00"', 'fill="#0ff"');
    writeFileSync(join(folder, "bell.wav"), wav(0.5));
    await shows(page, [1, 1, GREEN], [0.25, 3.75, "#00ffff"]);
    await hears(page, 0.5, 'room:play("bell")');

    // Only a decoder can tell that this one is broken.
    writeFileSync(join(folder, "bell.wav"), wav(0.75).fill(0, 20, 36));
    await page.getByText('The sound "bell" didn\'t load').waitFor();
    await page.evaluate("heard.length = 0");
    await hears(page, 0.5, 'room:play("bell")');

    writeFileSync(join(folder, "a.png"), "not an image");
    await page.getByText(/init.lua:\d+: sprite "a": .*a.png:1: this is not a PNG/).waitFor();
    await shows(page, [1, 1, GREEN]);
  });

  it("play a clip when the script says so", async () => {
    await server.lua(room, 'room:entities("statue")[1]:animate("blush")');
    await shows(page, [0.5, 6, RED], [1.5, 6, RED]);
    await chromium.closePages();
  });
});
