// The static geometry that server and clients share.

import { clamp, mix, type Point } from "./geometry.js";

interface BoxDescription {
  min: number[];
  max: number[];
  one_way?: boolean;
}

interface PolygonDescription {
  points: number[][];
  bottom?: number;
  top?: number;
  one_way?: boolean;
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
  polygons?: PolygonDescription[];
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

/** A wall of either sort, with the box around it. */
export interface Outline extends Box {
  /** Counter-clockwise. */
  points: readonly { x: number; y: number }[];
  /** It stops only what comes from above, and never sight. */
  oneWay: boolean;
}

function outlineOfBox(wall: BoxDescription): Outline {
  const { min, max } = boxOf(wall);
  const points = [min, { x: max.x, y: min.y }, max, { x: min.x, y: max.y }];
  return { min, max, points, oneWay: wall.one_way ?? false };
}

function outlineOfPolygon(polygon: PolygonDescription): Outline {
  const points = polygon.points.map(([x = 0, y = 0]) => ({ x, y }));
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const area = points.reduce((sum, point, index) => {
    const before = points.at(index - 1) ?? point;
    return sum + before.x * point.y - point.x * before.y;
  }, 0);
  return {
    min: { x: Math.min(...xs), y: Math.min(...ys), z: polygon.bottom ?? -Infinity },
    max: { x: Math.max(...xs), y: Math.max(...ys), z: polygon.top ?? Infinity },
    points: area < 0 ? points.reverse() : points,
    oneWay: polygon.one_way ?? false,
  };
}

export class GameMap {
  readonly name: string;
  readonly bounds: Box | undefined;
  /** The boxes alone. */
  readonly walls: readonly Box[];
  /** Boxes and polygons. */
  readonly outlines: readonly Outline[];
  readonly heights: Heights | undefined;
  readonly look: unknown;

  /** With no description, it is empty space. */
  constructor(readonly description: MapDescription = {}) {
    this.name = description.name ?? "";
    this.bounds = description.bounds && boxOf(description.bounds);
    this.walls = (description.walls ?? []).map(boxOf);
    this.outlines = [
      ...(description.walls ?? []).map(outlineOfBox),
      ...(description.polygons ?? []).map(outlineOfPolygon),
    ];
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
