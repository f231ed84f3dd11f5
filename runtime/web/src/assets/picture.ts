// A sprite's image, ready to draw. Each part of it is cut out once, at the size and in the tint that
// it is wanted: so its neighbours never bleed into it, and an SVG is sharp at any zoom.

import type { SpriteSheet } from "../client/assets.js";
import { clamp } from "../client/geometry.js";
import type { Pen } from "../render/camera.js";
import { channels, sheet as newPen } from "../render/paint.js";
import { Collection } from "./collection.js";
import { placeOf, type Area } from "./frames.js";

const LONGEST_CUT = 4096;
const REMEMBERED_PIXELS = 16e6;
const REMEMBERED_CUTS = 1024;
/** What is drawn this much larger than it is, is taken for pixel art. */
const SHARP_FROM = 1.9;

/** As an image it can run nothing and load nothing. Browsers differ on one that states no size. */
async function decodeSvg(
  file: Blob,
  [width, height]: readonly number[],
): Promise<HTMLImageElement> {
  const root = new DOMParser().parseFromString(await file.text(), "image/svg+xml").documentElement;
  root.setAttribute("width", String(width));
  root.setAttribute("height", String(height));
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(root))}`;
  await image.decode();
  return image;
}

function erase(pen: Pen, color: string): void {
  const pixels = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
  const [[red, green, blue], { data }] = [channels(color), pixels];
  for (let at = 0; at < data.length; at += 4)
    if (data[at] === red && data[at + 1] === green && data[at + 2] === blue) data[at + 3] = 0;
  pen.putImageData(pixels, 0, 0);
}

/** White becomes the tint, and black stays black. */
function tinted(plain: OffscreenCanvas, tint: string): OffscreenCanvas {
  const pen = newPen(plain.width, plain.height);
  pen.drawImage(plain, 0, 0);
  pen.globalCompositeOperation = "multiply";
  pen.fillStyle = tint;
  pen.fillRect(0, 0, plain.width, plain.height);
  pen.globalCompositeOperation = "destination-in";
  pen.drawImage(plain, 0, 0);
  return pen.canvas;
}

export class Picture {
  private readonly cuts = new Map<string, OffscreenCanvas>();
  private pixels = 0;

  constructor(
    readonly sheet: SpriteSheet,
    private readonly image: ImageBitmap | HTMLImageElement,
  ) {}

  /** Draws a frame with its anchor at the pen's origin. A unit is one of the image's pixels. */
  drawFrame(pen: Pen, frame: number, tint?: string, anchor = this.sheet.anchor): void {
    const { area, left, top } = placeOf(this.sheet, frame);
    const [[width, height], [across, down]] = [this.sheet.frame, anchor ?? [0.5, 0.5]];
    this.draw(pen, area, [left - across * width, top - down * height, area[2], area[3]], tint);
  }

  draw(pen: Pen, area: Area, target: Area, tint?: string): void {
    const { a, b } = pen.getTransform();
    const zoom = (Math.hypot(a, b) * target[2]) / area[2];
    if (!(zoom > 0 && area[3] > 0)) return;
    const isDrawing = this.image instanceof HTMLImageElement;
    // In steps, so that zooming doesn't cut anew each frame. Pixels are only ever made fewer.
    const step = 2 ** (Math.ceil(2 * Math.log2(zoom)) / 2);
    const most = LONGEST_CUT / Math.max(area[2], area[3]);
    const detail = isDrawing ? Math.min(step, most) : Math.min(1, 2 ** Math.ceil(Math.log2(zoom)));
    pen.imageSmoothingEnabled = this.sheet.smooth ?? (isDrawing || zoom < SHARP_FROM);
    pen.drawImage(this.cut(area, detail, tint), ...target);
    pen.imageSmoothingEnabled = true;
  }

  private cut(area: Area, detail: number, tint: string | undefined): OffscreenCanvas {
    const key = `${area.join()} ${detail} ${tint ?? ""}`;
    let cut = this.cuts.get(key);
    if (cut) return cut;
    cut = tint ? tinted(this.cut(area, detail, undefined), tint) : this.cutPlain(area, detail);
    this.pixels += cut.width * cut.height;
    if (this.pixels > REMEMBERED_PIXELS || this.cuts.size >= REMEMBERED_CUTS) {
      this.cuts.clear();
      this.pixels = 0;
    }
    this.cuts.set(key, cut);
    return cut;
  }

  private cutPlain([x, y, width, height]: Area, detail: number): OffscreenCanvas {
    const side = (length: number) => clamp(Math.round(length * detail), 1, 2 * LONGEST_CUT);
    const pen = newPen(side(width), side(height));
    pen.imageSmoothingQuality = "high";
    pen.imageSmoothingEnabled = this.sheet.smooth ?? !this.sheet.transparent;
    pen.drawImage(this.image, x, y, width, height, 0, 0, pen.canvas.width, pen.canvas.height);
    if (this.sheet.transparent) erase(pen, this.sheet.transparent);
    return pen.canvas;
  }
}

/** The sprites of the mode that the page shows. */
export const pictures = new Collection("sprite", async (sheet: SpriteSheet, file) => {
  const content = await file(sheet.image);
  const isDrawing = sheet.image.endsWith(".svg");
  return new Picture(
    sheet,
    await (isDrawing ? decodeSvg(content, sheet.size) : createImageBitmap(content)),
  );
});
