// Moving a box among walls: runtime/world/slide.c, step for step. Each wall is grown by the box's
// size, which leaves a point to move. No result depends on the order of the walls.

import { along, AXES, clamp, scaled, type Axis, type Point } from "./geometry.js";
import type { Box, GameMap } from "./map.js";

/** How far rounding may have carried a point past a face that should still stop it. */
const SLACK = 1e-6;
const WORLD_LIMIT = 1e9;

interface Stop {
  /** Of the step. */
  fraction: number;
  /** Settles ties: the axis's number, plus 3 for an edge met exactly. */
  rank: number;
  axis: Axis;
  face: number;
}

function grown({ min, max }: Box, by: Point): Box {
  return { min: along(min, by, -1), max: along(max, by) };
}

/** Where the box's centre may be. Bounds that are too narrow for it hold it in their middle. */
function roomWithin({ bounds }: GameMap, half: Point): Box {
  const everywhere = { x: Infinity, y: Infinity, z: Infinity };
  if (!bounds) return { min: scaled(everywhere, -1), max: everywhere };
  const room = grown(bounds, scaled(half, -1));
  for (const axis of AXES) {
    if (room.min[axis] > room.max[axis])
      room.min[axis] = room.max[axis] = (bounds.min[axis] + bounds.max[axis]) / 2;
  }
  return room;
}

/** The walls that come within `reach` of the box, grown. */
function wallsNear(map: GameMap, half: Point, at: Point, reach: number): Box[] {
  const isNear = ({ min, max }: Box) =>
    AXES.every(
      (axis) =>
        at[axis] + reach >= min[axis] - half[axis] && at[axis] - reach <= max[axis] + half[axis],
    );
  return map.walls.filter(isNear).map((wall) => grown(wall, half));
}

function sweep({ min, max }: Box, from: Point, step: Point): Stop | undefined {
  let enter: Stop = { fraction: -Infinity, rank: 0, axis: "x", face: 0 };
  let leave = Infinity;
  for (const [rank, axis] of AXES.entries()) {
    if (step[axis] === 0) {
      if (from[axis] <= min[axis] || from[axis] >= max[axis]) return undefined;
      continue;
    }
    const [face, back] = step[axis] > 0 ? [min[axis], max[axis]] : [max[axis], min[axis]];
    const fraction = (face - from[axis]) / step[axis];
    if (fraction > enter.fraction) enter = { fraction, rank, axis, face };
    else if (fraction === enter.fraction) enter.rank = (enter.rank % 3) + 3; // so that a seam catches nothing
    leave = Math.min(leave, (back - from[axis]) / step[axis]);
  }
  const meets =
    enter.fraction <= leave && leave > 0 && enter.fraction * Math.abs(step[enter.axis]) >= -SLACK;
  return meets ? enter : undefined;
}

function firstStop(map: GameMap, half: Point, from: Point, step: Point): Stop | undefined {
  const room = roomWithin(map, half);
  const atBounds = AXES.map((axis, rank) => {
    const face = step[axis] > 0 ? room.max[axis] : room.min[axis];
    return step[axis] === 0
      ? undefined
      : { fraction: (face - from[axis]) / step[axis], rank, axis, face };
  });
  const reach = Math.hypot(step.x, step.y, step.z) + SLACK;
  const atWalls = wallsNear(map, half, from, reach).map((wall) => sweep(wall, from, step));
  return [...atBounds, ...atWalls]
    .flatMap((stop) =>
      stop && stop.fraction < 1 ? { ...stop, fraction: Math.max(stop.fraction, 0) } : [],
    )
    .sort((a, b) => a.fraction - b.fraction || a.rank - b.rank)[0];
}

/** Where a box of half size `half` ends after `step`, and the axes on which it was stopped. */
export function slide(
  map: GameMap,
  half: Point,
  from: Point,
  step: Point,
): { end: Point; blocked: Axis[] } {
  const blocked: Axis[] = [];
  // Each stop takes one axis out of the step, so there are three at most.
  while (AXES.some((axis) => step[axis] !== 0)) {
    const stop = firstStop(map, half, from, step);
    if (!stop) break;
    from = { ...along(from, step, stop.fraction), [stop.axis]: stop.face };
    step = { ...scaled(step, 1 - stop.fraction), [stop.axis]: 0 };
    blocked.push(stop.axis);
  }
  return { end: along(from, step), blocked };
}

function stuckIn(map: GameMap, half: Point, at: Point): Box | undefined {
  return wallsNear(map, half, at, SLACK).find(({ min, max }) =>
    AXES.every((axis) => at[axis] > min[axis] && at[axis] < max[axis]),
  );
}

/** The nearest place along one axis that is inside the bounds and in no wall. */
export function pushOut(map: GameMap, half: Point, from: Point, level: boolean): Point {
  const axes = AXES.slice(0, level ? 2 : 3);
  const room = roomWithin(map, half);
  const at = { ...from };
  for (const axis of axes) at[axis] = clamp(at[axis], room.min[axis], room.max[axis]);
  if (!stuckIn(map, half, at)) return at;
  if (map.heights) room.min.z = Math.max(room.min.z, map.height(at.x, at.y) + half.z);

  let best = at;
  let shortest = WORLD_LIMIT;
  for (const axis of axes) {
    for (const side of ["max", "min"] as const) {
      const out = { ...at };
      const gone = () => Math.abs(out[axis] - at[axis]);
      for (let wall; gone() < shortest && (wall = stuckIn(map, half, out));)
        out[axis] = wall[side][axis];
      if (gone() < shortest && out[axis] >= room.min[axis] && out[axis] <= room.max[axis])
        [best, shortest] = [out, gone()];
    }
  }
  return best;
}
