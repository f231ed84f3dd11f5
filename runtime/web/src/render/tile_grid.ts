// The cells of a layer of scenery, as docs/protocol.md describes them.

export interface Block {
  column: number;
  row: number;
  columns: number;
  /** Tiles' numbers, row by row, with "0*12" for a run of twelve. */
  cells: string;
}

export function cellsOf(text: string): Uint32Array {
  const runs = text.split(" ").map((run) => run.split("*").map(Number));
  const cells = new Uint32Array(runs.reduce((sum, [, length = 1]) => sum + length, 0));
  let at = 0;
  for (const [tile = 0, length = 1] of runs) cells.fill(tile, at, (at += length));
  return cells;
}

export class TileGrid {
  private readonly blocks: (Omit<Block, "cells"> & { cells: Uint32Array })[];

  constructor(blocks: readonly Block[]) {
    this.blocks = blocks.map((block) => ({ ...block, cells: cellsOf(block.cells) }));
  }

  /** The cells that have a tile in a square, in the order to draw them: by rows, from the top. */
  within(left: number, top: number, side: number): { column: number; row: number; tile: number }[] {
    const found = [];
    for (const { column: first, row: highest, columns, cells } of this.blocks) {
      const right = Math.min(left + side, first + columns);
      const bottom = Math.min(top + side, highest + cells.length / columns);
      for (let row = Math.max(top, highest); row < bottom; row++) {
        for (let column = Math.max(left, first); column < right; column++) {
          const tile = cells[(row - highest) * columns + column - first];
          if (tile) found.push({ column, row, tile });
        }
      }
    }
    return found.sort((a, b) => a.row - b.row || a.column - b.column);
  }
}
