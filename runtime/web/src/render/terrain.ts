// A map as it looks: floor or stars, hills, bounds and walls.

import type { Box, GameMap, Outline } from "../client/map.js";
import { finite, table, word, type MapLook } from "../hints/looks.js";
import type { Camera, Pen, Rectangle } from "./camera.js";
import { glow, noise } from "./paint.js";
import { Relief } from "./relief.js";
import { Scenery, isScenery } from "./scenery.js";

const STAR_LAYERS = [
  { depth: 0.12, cell: 70, size: 1, color: "#8391bd" },
  { depth: 0.35, cell: 130, size: 1.6, color: "#b9c6ee" },
  { depth: 1, cell: 240, size: 2.2, color: "#ffffff" },
];
const NEBULA = { depth: 0.06, cell: 700, colors: ["#3a2a86", "#14507a", "#6a2462"] };
const SMALLEST_GRID_PIXELS = 14;
const WALL_SHADOW_PIXELS = 6;
const ONE_WAY_OPACITY = 0.6;

export function rectangleOf({ min, max }: Box): Rectangle {
  return { left: min.x, right: max.x, bottom: min.y, top: max.y };
}

export function outline(pen: Pen, { left, right, bottom, top }: Rectangle): void {
  pen.rect(left, bottom, right - left, top - bottom);
}

export function traceWall(pen: Pen, { points }: Outline, shift = 0): void {
  points.forEach(({ x, y }, index) => {
    if (index === 0) pen.moveTo(x + shift, y - shift);
    else pen.lineTo(x + shift, y - shift);
  });
  pen.closePath();
}

/** Visits the cells of a backdrop that slides by at `depth` of the world's pace. */
function tile(
  camera: Camera,
  layer: { depth: number; cell: number },
  visit: (x: number, y: number, chance: number) => void,
): void {
  const { cell, depth } = layer;
  const left = camera.x * camera.scale * depth - camera.width / 2;
  const top = -camera.y * camera.scale * depth - camera.height / 2;
  for (let row = Math.floor(top / cell) - 1; (row - 1) * cell < top + camera.height; row++) {
    for (
      let column = Math.floor(left / cell) - 1;
      (column - 1) * cell < left + camera.width;
      column++
    ) {
      const x = (column + noise(column, row, cell)) * cell - left;
      const y = (row + noise(column, row, cell + 1)) * cell - top;
      visit(x, y, noise(column, row, cell + 2));
    }
  }
}

export class Terrain {
  readonly relief: Relief | undefined;
  readonly scenery: Scenery | undefined;
  /** All that there is to see, if the map says. */
  readonly extent: Rectangle | undefined;
  readonly ground: string;
  readonly wall: string;
  private readonly look: MapLook;

  constructor(readonly map: GameMap) {
    this.look = table(map.look);
    this.relief = map.heights && new Relief(map, map.heights);
    this.scenery = isScenery(this.look.scenery) ? new Scenery(this.look.scenery) : undefined;
    this.extent = map.bounds ? rectangleOf(map.bounds) : this.relief?.area;
    this.ground =
      word(this.look.ground) ?? this.relief?.deep ?? (this.look.stars ? "#070914" : "#1b2233");
    this.wall = word(this.look.wall) ?? "#566486";
  }

  drawFloor(pen: Pen, camera: Camera): void {
    camera.onScreen(pen);
    pen.fillStyle = this.ground;
    pen.fillRect(0, 0, camera.width, camera.height);
    if (this.look.stars) this.drawStars(pen, camera);
    camera.inWorld(pen);
    this.relief?.draw(pen, camera);
    const plain = !this.look.stars && !this.relief && !this.scenery;
    const spacing = finite(this.look.grid) ?? (plain && this.look.grid !== false ? 2 : 0);
    if (spacing > 0) this.drawGrid(pen, camera, spacing);
    this.scenery?.draw(pen, camera, false);
  }

  drawWalls(pen: Pen, camera: Camera): void {
    camera.inWorld(pen);
    if (this.map.bounds) this.drawBounds(pen, camera, rectangleOf(this.map.bounds));
    if (this.look.wall === false || (this.scenery && this.look.wall === undefined)) return;
    const { left, right, bottom, top } = camera.view;
    const walls = this.map.outlines.filter(
      ({ min, max }) => max.x > left && min.x < right && max.y > bottom && min.y < top,
    );
    const trace = (oneWay: boolean, shift = 0) => {
      pen.beginPath();
      for (const wall of walls) if (wall.oneWay === oneWay) traceWall(pen, wall, shift);
    };
    const paint = () => {
      // The fill covers the rim's inner half, so walls that meet become one shape.
      for (pen.strokeStyle of [this.wall, "#ffffff48"]) pen.stroke();
      pen.fillStyle = this.wall;
      pen.fill();
    };
    pen.save();
    pen.lineWidth = 3 / camera.scale;
    pen.lineJoin = "round";
    trace(false, WALL_SHADOW_PIXELS / camera.scale);
    pen.fillStyle = "#00000050";
    pen.fill();
    trace(true);
    pen.globalAlpha = ONE_WAY_OPACITY;
    paint();
    pen.globalAlpha = 1;
    trace(false);
    paint();
    pen.restore();
  }

  private drawBounds(pen: Pen, camera: Camera, bounds: Rectangle): void {
    const { left, right, bottom, top } = camera.view;
    pen.beginPath();
    outline(pen, {
      left: Math.min(left, bounds.left),
      right: Math.max(right, bounds.right),
      bottom: Math.min(bottom, bounds.bottom),
      top: Math.max(top, bounds.top),
    });
    outline(pen, bounds);
    pen.fillStyle = word(this.look.outside) ?? (this.relief?.deep ? "#0a0d1630" : "#0a0d16c0");
    pen.fill("evenodd");
    if (this.relief?.deep || this.scenery) return;
    pen.beginPath();
    outline(pen, bounds);
    pen.strokeStyle = this.wall;
    pen.lineWidth = 3 / camera.scale;
    pen.stroke();
  }

  private drawGrid(pen: Pen, camera: Camera, finest: number): void {
    const { left, right, bottom, top } = camera.view;
    let spacing = finest;
    while (spacing * camera.scale < SMALLEST_GRID_PIXELS) spacing *= 5;
    const thickness = 1 / camera.scale;
    for (const step of [spacing, spacing * 5]) {
      pen.fillStyle = "#ffffff0b";
      for (let x = Math.ceil(left / step) * step; x < right; x += step)
        pen.fillRect(x, bottom, thickness, top - bottom);
      for (let y = Math.ceil(bottom / step) * step; y < top; y += step)
        pen.fillRect(left, y, right - left, thickness);
    }
  }

  private drawStars(pen: Pen, camera: Camera): void {
    pen.globalAlpha = 0.5;
    tile(camera, NEBULA, (x, y, chance) => {
      const color = NEBULA.colors[Math.floor(chance * (NEBULA.colors.length + 1))];
      if (color) glow(pen, x, y, NEBULA.cell * 0.8, color);
    });
    for (const layer of STAR_LAYERS) {
      pen.fillStyle = layer.color;
      tile(camera, layer, (x, y, chance) => {
        pen.globalAlpha = 0.25 + 0.7 * chance;
        pen.fillRect(x, y, layer.size, layer.size);
      });
    }
    pen.globalAlpha = 1;
  }
}
