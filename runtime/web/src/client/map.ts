// The static geometry that server and clients share.

import { clamp, mix, type Point } from "./geometry.js";

interface BoxDescription {
  min: number[];
  max: number[];
}

/** The ground's height at each point of a grid, row by row. */
export interface Heights {
  origin: [number, number];
  cell: number;
  columns: number;
  rows: number;
  values: number[];
}

export interface MapDescription {
  name?: string;
  bounds?: BoxDescription;
  walls?: BoxDescription[];
  heights?: Heights;
  look?: unknown;
}

/** An endless side is infinite. */
export interface Box {
  min: Point;
  max: Point;
}

function boxOf({ min, max }: BoxDescription): Box {
  return {
    min: { x: min[0] ?? 0, y: min[1] ?? 0, z: min[2] ?? -Infinity },
    max: { x: max[0] ?? 0, y: max[1] ?? 0, z: max[2] ?? Infinity },
  };
}

export class GameMap {
  readonly name: string;
  readonly bounds: Box | undefined;
  readonly walls: readonly Box[];
  readonly heights: Heights | undefined;
  readonly look: unknown;

  /** With no description, it is empty space. */
  constructor(readonly description: MapDescription = {}) {
    this.name = description.name ?? "";
    this.bounds = description.bounds && boxOf(description.bounds);
    this.walls = (description.walls ?? []).map(boxOf);
    this.heights = description.heights;
    this.look = description.look;
  }

  /** Bilinear between grid points, level past the edge, and 0 where there is no ground. */
  height(x: number, y: number): number {
    if (!this.heights) return 0;
    const { origin, cell, columns, rows, values } = this.heights;
    const across = clamp((x - origin[0]) / cell, 0, columns - 1);
    const up = clamp((y - origin[1]) / cell, 0, rows - 1);
    const column = Math.floor(across);
    const row = Math.floor(up);
    const right = Math.min(column + 1, columns - 1);
    const near = row * columns;
    const far = Math.min(row + 1, rows - 1) * columns;
    return mix(
      mix(values[near + column] ?? 0, values[near + right] ?? 0, across - column),
      mix(values[far + column] ?? 0, values[far + right] ?? 0, across - column),
      up - row,
    );
  }
}
