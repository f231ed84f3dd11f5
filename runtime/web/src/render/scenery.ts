// Draws a map's `scenery`: layers of tiles, of pictures and of one image. Tiles are painted in square
// chunks, which are kept until a tile in them changes, so a frame costs a few copies.

import { stepAt, type Area } from "../assets/frames.js";
import { pictures } from "../assets/picture.js";
import { clamp } from "../client/geometry.js";
import { table } from "../hints/looks.js";
import type { Camera, Pen } from "./camera.js";
import { sheet } from "./paint.js";
import { TileGrid, type Block } from "./tile_grid.js";

type Pair = readonly [number, number];

interface Tile {
  frames: { sprite: string; area: Area; seconds?: number }[];
  /** Takes the unit square to the world; in a grid, from its cell's bottom left corner. */
  place: [number, number, number, number, number, number];
}

interface Layer {
  origin: Pair;
  opacity: number;
  parallax: Pair;
  above?: boolean;
  tint?: string;
  blocks?: Block[];
  items?: number[];
  image?: string;
  pixel?: Pair;
  repeats?: readonly [boolean, boolean];
}

export interface SceneryDescription {
  cell: number;
  parallax_origin: Pair;
  tiles: Tile[];
  layers: Layer[];
}

interface Chunk {
  cells: ReturnType<TileGrid["within"]>;
  tiles: Tile[];
  /** What each of `tiles` showed when it was painted. */
  painted: unknown[];
  pen?: OffscreenCanvasRenderingContext2D;
}

const CHUNK_PIXELS = 384;
const UNIT: Area = [0, 0, 1, 1];
/** An image that would repeat more often than this across the screen is too small to see. */
const MOST_REPEATS = 64;

/** lib.tiled writes it, so this only tells it from a hint of that name that is for another client. */
export function isScenery(hint: unknown): hint is SceneryDescription {
  return Array.isArray(table(hint).parallax_origin) && Array.isArray(table(hint).layers);
}

function frameOf({ frames }: Tile, time: number): Tile["frames"][number] | undefined {
  if (frames.length === 1) return frames[0];
  const seconds = frames.map((frame) => frame.seconds ?? 0);
  return frames[stepAt(seconds, time, true)];
}

/** The pen is in the world. */
function paintTile(pen: Pen, tile: Tile, time: number, tint: string | undefined): void {
  const frame = frameOf(tile, time);
  pen.transform(...tile.place);
  if (frame) pictures.get(frame.sprite)?.draw(pen, frame.area, UNIT, tint);
}

function reachOf({ place: [a, b, c, d] }: Tile): number {
  return Math.hypot(a, b) + Math.hypot(c, d);
}

class TileLayer {
  private readonly grid: TileGrid;
  private chunks = new Map<string, Chunk>();
  /** Device pixels across a cell: in the chunks, and as the last frame wanted. */
  private pixels = 0;
  private lastWanted = 0;

  /** `overhang` is how many cells a tile may reach past its own. */
  constructor(
    private readonly scenery: SceneryDescription,
    private readonly layer: Layer,
    private readonly overhang: number,
  ) {
    this.grid = new TileGrid(layer.blocks ?? []);
  }

  /** The layer's top left corner is at x and y on the screen. */
  draw(pen: Pen, camera: Camera, [x, y]: Pair, time: number): void {
    const { density } = camera;
    const onScreen = this.scenery.cell * camera.scale * density;
    this.fitDetail(clamp(Math.ceil(onScreen - 0.01), 1, CHUNK_PIXELS));
    const side = Math.floor(CHUNK_PIXELS / this.pixels);
    // Chunks meet on whole pixels, so no seam shows.
    const edge = (origin: number, index: number) =>
      Math.round(origin * density + index * side * onScreen);
    const first = (origin: number) => Math.floor((-origin * density) / (side * onScreen));
    const kept = new Map<string, Chunk>();
    pen.resetTransform();
    for (let row = first(y); edge(y, row) < pen.canvas.height; row++) {
      for (let column = first(x); edge(x, column) < pen.canvas.width; column++) {
        const key = `${column} ${row}`;
        const chunk = this.chunks.get(key) ?? this.gather(column * side, row * side, side);
        kept.set(key, chunk);
        this.repaint(chunk, column * side, row * side, side, time);
        const [left, top] = [edge(x, column), edge(y, row)];
        const [width, height] = [edge(x, column + 1) - left, edge(y, row + 1) - top];
        if (chunk.pen) pen.drawImage(chunk.pen.canvas, left, top, width, height);
      }
    }
    this.chunks = kept;
  }

  /** While the camera zooms, the chunks are stretched. */
  private fitDetail(wanted: number): void {
    const isFar = wanted > 2 * this.pixels || 2 * wanted < this.pixels;
    if (wanted !== this.pixels && (isFar || wanted === this.lastWanted)) {
      this.pixels = wanted;
      this.chunks.clear();
    }
    this.lastWanted = wanted;
  }

  private gather(left: number, top: number, side: number): Chunk {
    const { overhang } = this;
    const cells = this.grid.within(left - overhang, top - overhang, side + 2 * overhang);
    const numbers = [...new Set(cells.map((cell) => cell.tile))];
    return { cells, tiles: numbers.flatMap((it) => this.scenery.tiles[it - 1] ?? []), painted: [] };
  }

  private repaint(chunk: Chunk, left: number, top: number, side: number, time: number): void {
    const showing = chunk.tiles.flatMap((tile) => {
      const frame = frameOf(tile, time);
      return [frame, pictures.get(frame?.sprite)];
    });
    if (showing.every((part, index) => part === chunk.painted[index])) return;
    chunk.painted = showing;
    const { pixels } = this;
    const pen = (chunk.pen ??= sheet(side * pixels, side * pixels));
    const scale = pixels / this.scenery.cell;
    pen.resetTransform();
    pen.clearRect(0, 0, side * pixels, side * pixels);
    for (const { column, row, tile: number } of chunk.cells) {
      const tile = this.scenery.tiles[number - 1];
      pen.setTransform(scale, 0, 0, -scale, (column - left) * pixels, (row + 1 - top) * pixels);
      if (tile) paintTile(pen, tile, time, this.layer.tint);
    }
  }
}

export class Scenery {
  private readonly grids = new Map<Layer, TileLayer>();

  constructor(private readonly described: SceneryDescription) {
    const { cell, layers } = described;
    const tiles = Array.isArray(described.tiles) ? described.tiles : [];
    const items = new Set(layers.flatMap((layer) => layer.items ?? []));
    let overhang = 0;
    for (const [a, b, c, d, x, y] of tiles.flatMap((it, at) =>
      items.has(at + 1) ? [] : [it.place],
    ))
      for (const reach of [x, x + a + c, y, y + b + d])
        overhang = Math.max(overhang, Math.ceil(Math.abs(reach / cell - 0.5) - 0.501));
    for (const layer of layers)
      if (layer.blocks) this.grids.set(layer, new TileLayer(described, layer, overhang));
  }

  /** The layers under the entities, or those over them. */
  draw(pen: Pen, camera: Camera, above: boolean): void {
    const time = performance.now() / 1000;
    const [stillX, stillY] = this.described.parallax_origin;
    for (const layer of this.described.layers) {
      if ((layer.above ?? false) !== above) continue;
      const shift: Pair = [
        (camera.x - stillX) * (1 - layer.parallax[0]),
        (camera.y - stillY) * (1 - layer.parallax[1]),
      ];
      const corner: Pair = [
        camera.screenX(layer.origin[0] + shift[0]),
        camera.screenY(layer.origin[1] + shift[1]),
      ];
      pen.globalAlpha = layer.opacity;
      this.grids.get(layer)?.draw(pen, camera, corner, time);
      this.drawItems(pen, camera, layer, shift, time);
      drawImage(pen, camera, layer, corner);
    }
    pen.globalAlpha = 1;
    camera.onScreen(pen);
  }

  private drawItems(pen: Pen, camera: Camera, layer: Layer, shift: Pair, time: number): void {
    for (const number of layer.items ?? []) {
      const tile = this.described.tiles[number - 1];
      if (!tile) continue;
      const at = { x: tile.place[4] + shift[0], y: tile.place[5] + shift[1], z: 0 };
      if (!camera.sees(at, reachOf(tile))) continue;
      camera.inWorld(pen);
      pen.translate(...shift);
      paintTile(pen, tile, time, layer.tint);
    }
  }
}

/** Where each copy starts and ends along one side of the screen, in whole pixels. */
function copiesOf(start: number, length: number, screen: number, repeats: boolean): Pair[] {
  const first = repeats ? start - Math.ceil(start / length) * length : start;
  const count = repeats ? Math.min(Math.ceil((screen - first) / length), MOST_REPEATS) : 1;
  const edge = (index: number) => Math.round(first + index * length);
  return Array.from({ length: count }, (_, index) => [edge(index), edge(index + 1)]);
}

function drawImage(pen: Pen, { scale, density }: Camera, layer: Layer, [x, y]: Pair): void {
  const picture = pictures.get(layer.image);
  if (!picture || !layer.pixel) return;
  const [[width, height], [across, down]] = [picture.sheet.size, layer.repeats ?? [false, false]];
  const [wide, tall] = [width * layer.pixel[0] * scale, height * layer.pixel[1] * scale];
  pen.resetTransform();
  for (const [top, bottom] of copiesOf(y * density, tall * density, pen.canvas.height, down))
    for (const [left, right] of copiesOf(x * density, wide * density, pen.canvas.width, across))
      picture.draw(pen, [0, 0, width, height], [left, top, right - left, bottom - top], layer.tint);
}
