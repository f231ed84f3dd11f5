// Hills, worked out once for a map: a lit picture, and contour lines that stay sharp at any zoom.

import { clamp, mix } from "../client/geometry.js";
import type { GameMap, Heights } from "../client/map.js";
import { finite, table, tables, word, type MapLook } from "../hints/looks.js";
import type { Camera, Pen, Rectangle } from "./camera.js";
import { channels, noise, sheet } from "./paint.js";

interface Band {
  height: number;
  color: number[];
}

interface Patch {
  area: Rectangle;
  contours: Path2D;
  shore: Path2D;
}

const PICTURE_PIXELS = 1024;
const CONTOUR_LEVELS = 12;
/** Contours are traced on a grid of this many squares a side, and kept in patches to cull by. */
const CONTOUR_SQUARES = 192;
const PATCH_SQUARES = 24;
const DEFAULT_BANDS = ["#cdbd88", "#6aa659", "#468a4c", "#7d8463", "#c9cdc6"];

export class Relief {
  readonly area: Rectangle;
  readonly picture: OffscreenCanvas;
  /** The colour of what lies past the picture, if that is sea. */
  readonly deep: string | undefined;
  private readonly patches: Patch[] = [];
  private readonly sea: number;
  private readonly lowest: number;
  private readonly highest: number;

  constructor(
    private readonly map: GameMap,
    private readonly heights: Heights,
  ) {
    const {
      origin: [left, bottom],
      cell,
      columns,
      rows,
      values,
    } = heights;
    const look: MapLook = table(map.look);
    const water = table(look.water);
    this.area = {
      left,
      bottom,
      right: left + (columns - 1) * cell,
      top: bottom + (rows - 1) * cell,
    };
    this.lowest = values.reduce((a, b) => Math.min(a, b));
    this.highest = values.reduce((a, b) => Math.max(a, b));
    this.sea = look.water === undefined ? -Infinity : (finite(water.height) ?? 0);

    const bands = this.bands(look, word(water.color) ?? "#2a6f9e");
    if (this.sea > this.lowest) this.deep = `rgb(${bands[0]?.color.join(" ") ?? ""})`;
    this.picture = this.paint(bands);
    for (let row = 0; row < CONTOUR_SQUARES; row += PATCH_SQUARES) {
      for (let column = 0; column < CONTOUR_SQUARES; column += PATCH_SQUARES)
        this.patches.push(this.trace(column, row));
    }
  }

  /** The pen is in the world. */
  draw(pen: Pen, camera: Camera): void {
    const { area } = this;
    const { view } = camera;
    pen.drawImage(
      this.picture,
      area.left,
      area.bottom,
      area.right - area.left,
      area.top - area.bottom,
    );
    for (const patch of this.patches) {
      const { left, right, bottom, top } = patch.area;
      if (right < view.left || left > view.right || top < view.bottom || bottom > view.top)
        continue;
      pen.strokeStyle = "#00000022";
      pen.lineWidth = 1 / camera.scale;
      pen.stroke(patch.contours);
      pen.strokeStyle = "#ffffffa0";
      pen.lineWidth = 2.5 / camera.scale;
      pen.stroke(patch.shore);
    }
  }

  private bands(look: MapLook, water: string): Band[] {
    const shore = Math.max(this.sea, this.lowest);
    const given = tables(look.bands).map((band) => ({
      height: finite(band.height) ?? 0,
      color: channels(word(band.color) ?? "#888"),
    }));
    const spread = DEFAULT_BANDS.map((color, index) => ({
      height: mix(shore, this.highest, (index / (DEFAULT_BANDS.length - 1)) ** 1.6),
      color: channels(color),
    }));
    const land = given.length > 0 ? given : spread;
    if (this.sea <= this.lowest) return land;
    const sea = channels(water);
    return [
      { height: this.lowest, color: sea.map((part) => Math.round(part * 0.75)) },
      { height: this.sea, color: sea.map((part) => mix(part, 255, 0.22)) },
      ...land.map((band) => ({ ...band, height: Math.max(band.height, this.sea) })),
    ];
  }

  private paint(bands: Band[]): OffscreenCanvas {
    const { map, area } = this;
    const pen = sheet(PICTURE_PIXELS, PICTURE_PIXELS);
    const image = pen.createImageData(PICTURE_PIXELS, PICTURE_PIXELS);
    // Slopes are measured across a whole cell, which hides the creases between cells.
    const reach = this.heights.cell / 2;
    for (let row = 0, at = 0; row < PICTURE_PIXELS; row++) {
      const y = mix(area.bottom, area.top, (row + 0.5) / PICTURE_PIXELS);
      for (let column = 0; column < PICTURE_PIXELS; column++, at += 4) {
        const x = mix(area.left, area.right, (column + 0.5) / PICTURE_PIXELS);
        const height = map.height(x, y);
        let light = 1;
        if (height > this.sea) {
          const slope =
            (map.height(x + reach, y - reach) - map.height(x - reach, y + reach)) / (2 * reach);
          light = clamp(0.97 + slope * 0.5, 0.55, 1.3) + noise(column, row) * 0.03;
        }
        shade(image.data, at, bands, height, light);
      }
    }
    pen.putImageData(image, 0, 0);
    return pen.canvas;
  }

  private trace(firstColumn: number, firstRow: number): Patch {
    const xAt = (column: number) => mix(this.area.left, this.area.right, column / CONTOUR_SQUARES);
    const yAt = (row: number) => mix(this.area.bottom, this.area.top, row / CONTOUR_SQUARES);
    const [lastColumn, lastRow] = [firstColumn + PATCH_SQUARES, firstRow + PATCH_SQUARES];
    const area = {
      left: xAt(firstColumn),
      right: xAt(lastColumn),
      bottom: yAt(firstRow),
      top: yAt(lastRow),
    };
    const patch = { area, contours: new Path2D(), shore: new Path2D() };
    const shore = Math.max(this.sea, this.lowest);
    const corner = (column: number, row: number) => ({
      x: xAt(column),
      y: yAt(row),
      z: this.map.height(xAt(column), yAt(row)),
    });
    for (let row = firstRow; row < lastRow; row++) {
      for (let column = firstColumn; column < lastColumn; column++) {
        const corners = [
          corner(column, row),
          corner(column + 1, row),
          corner(column + 1, row + 1),
          corner(column, row + 1),
        ];
        cut(patch.shore, corners, this.sea);
        for (let level = 1; level < CONTOUR_LEVELS; level++) {
          cut(patch.contours, corners, mix(shore, this.highest, level / CONTOUR_LEVELS));
        }
      }
    }
    return patch;
  }
}

function shade(
  pixels: Uint8ClampedArray,
  at: number,
  bands: Band[],
  height: number,
  light: number,
): void {
  let index = 0;
  while ((bands[index + 1]?.height ?? Infinity) < height) index++;
  const lower = bands[index];
  const upper = bands[index + 1] ?? lower;
  if (!lower || !upper) return;
  const part = clamp((height - lower.height) / (upper.height - lower.height || 1), 0, 1);
  for (let channel = 0; channel < 3; channel++) {
    pixels[at + channel] = mix(lower.color[channel] ?? 0, upper.color[channel] ?? 0, part) * light;
  }
  pixels[at + 3] = 255;
}

/** Marching squares: joins the places where a square's edges cross a height. */
function cut(path: Path2D, corners: { x: number; y: number; z: number }[], height: number): void {
  let open = false;
  corners.forEach((from, index) => {
    const to = corners[(index + 1) % corners.length] ?? from;
    if (from.z > height === to.z > height) return;
    const part = (height - from.z) / (to.z - from.z);
    path[open ? "lineTo" : "moveTo"](mix(from.x, to.x, part), mix(from.y, to.y, part));
    open = !open;
  });
}
