// The mode in gallery/, with the files that it lacks, and what a page should show of it.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HERE, scratch, until } from "./server.js";

/** What a page of either browser can do. */
export interface Tab {
  evaluate<Result, Argument>(
    run: (argument: Argument) => Result,
    argument: Argument,
  ): Promise<Result>;
}

export const [RED, GREEN, BLUE, YELLOW] = ["#ff0000", "#00ff00", "#0000ff", "#ffff00"];

export const GALLERY = join(scratch(), "gallery");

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

export async function shows(tab: Tab, ...spots: Spot[]): Promise<void> {
  const wanted = spots.map(([, , color]) => color).join();
  await until(spots.join(" and "), async () => (await colorsAt(tab, spots)).join() === wanted);
}

export async function showsTheGallery(tab: Tab): Promise<void> {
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

export function wav(seconds: number): Buffer {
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

export async function paint(tab: Tab, file: string, color: string): Promise<void> {
  const url = await tab.evaluate(
    (wanted) => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
      Object.assign(canvas.getContext("2d") ?? {}, { fillStyle: wanted.color });
      canvas.getContext("2d")?.fillRect(0, 0, 8, 8);
      return canvas.toDataURL(`image/${wanted.file.split(".")[1] ?? ""}`);
    },
    { file, color },
  );
  writeFileSync(join(GALLERY, file), Buffer.from(url.split(",")[1] ?? "", "base64"));
}

/** Fills GALLERY. The browser encodes its images. */
export async function makeGallery(tab: Tab): Promise<void> {
  cpSync(join(HERE, "gallery"), GALLERY, { recursive: true });
  await paint(tab, "a.png", RED);
  await paint(tab, "b.webp", BLUE);
  writeFileSync(join(GALLERY, "bell.wav"), wav(0.25));
}
