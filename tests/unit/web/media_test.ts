// The arithmetic of clips, tiles, notes and distance.

import assert from "node:assert/strict";
import { it } from "node:test";
import { frameAt, placeOf } from "../../../runtime/web/src/assets/frames.js";
import { levelAt } from "../../../runtime/web/src/audio/soundscape.js";
import { notesOf, secondsOf } from "../../../runtime/web/src/audio/synth.js";
import type { SpriteSheet } from "../../../runtime/web/src/client/assets.js";
import { TileGrid } from "../../../runtime/web/src/render/tile_grid.js";

it("loops a clip by its frames' own lengths, or stays at its end", () => {
  const clip = { frames: [4, 7], seconds: [1, 3], loop: true };
  const ages = [0, 0.9, 1, 3.9, 4, 5];
  assert.deepEqual(
    ages.map((age) => frameAt(clip, age)),
    [4, 4, 7, 7, 4, 7],
  );
  assert.deepEqual(
    ages.map((age) => frameAt({ ...clip, loop: false }, age)),
    [4, 4, 7, 7, 7, 7],
  );
  assert.equal(frameAt(undefined, 9), 1);
});

it("finds a frame in a grid, or where a sheet says", () => {
  const grid: SpriteSheet = { name: "", image: "", size: [50, 40], frame: [16, 20] };
  assert.deepEqual(placeOf(grid, 5), { area: [16, 20, 16, 20], left: 0, top: 0 });
  const trimmed: SpriteSheet = { ...grid, frames: [[3, 4, 5, 6, 1, 2]] };
  assert.deepEqual(placeOf(trimmed, 1), { area: [3, 4, 5, 6], left: 1, top: 2 });
});

it("lists the tiles of a square across blocks, row by row", () => {
  const grid = new TileGrid([
    { column: 0, row: 0, columns: 2, cells: "5*3 6" },
    { column: -2, row: 0, columns: 2, cells: "9 7 0*2" },
  ]);
  const found = grid.within(-1, -1, 3).map(({ column, row, tile }) => `${column},${row}=${tile}`);
  assert.deepEqual(found, ["-1,0=7", "0,0=5", "1,0=5", "0,1=5", "1,1=6"]);
});

it("holds and rests between notes", () => {
  const voice = { notes: [69, -1, 0, -1, 81, 0], seconds: 0.5, delay: 1 };
  assert.deepEqual(notesOf(voice), [
    { start: 1, seconds: 1, hz: [440, 440] },
    { start: 3, seconds: 0.5, hz: [880, 880] },
  ]);
  assert.equal(secondsOf([voice, { seconds: 2 }]), 4);
});

it("fades a sound to nothing at its range", () => {
  const at = (x: number) => levelAt({ x: 0, y: 0, z: 0 }, { x, y: 0, z: 0 }, 20);
  assert.deepEqual(at(0), { volume: 1, pan: 0 });
  assert(at(-5).pan < 0 && at(-5).volume > at(10).volume && at(10).volume > 0);
  assert.equal(at(20).volume, 0);
});
