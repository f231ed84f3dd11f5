// One tick of each of the server's movers, as the core works it out.

import { core, copyDoubles, lend, type Pointer } from "./core.js";
import { ORIGIN, pointFrom, type Point } from "./geometry.js";
import type { GameMap } from "./map.js";
import { pack } from "./packing.js";
import type { Kind } from "./schema.js";

/** What a step changes. */
export interface Motion {
  position: Point;
  velocity: Point;
}

/** What it goes by. */
export interface MoveParameters {
  map: GameMap;
  half: Point;
  speed: number;
  gravity: number;
  dt: number;
}

export interface Facing {
  yaw: number;
  pitch: number;
  roll: number;
}

/** Half the size of the box around an entity. */
export function halfOf({ shape, height = 0, size }: Kind, radius: number): Point {
  const [x = 2 * radius, y = 2 * radius, z = 2 * radius] = shape === "box" ? (size ?? []) : [];
  return { x: x / 2, y: y / 2, z: shape === "capsule" ? Math.max(height / 2, radius) : z / 2 };
}

/** In the order of mt_core_mover. */
const MOVERS = ["walk", "fly", "seek", "client"] as const;
const AHEAD: Facing = { yaw: 0, pitch: 0, roll: 0 };
const NOWHERE: Point = { x: NaN, y: 0, z: 0 };

const parsedMaps = new WeakMap<GameMap, Pointer>();
const unusedMaps = new FinalizationRegistry<Pointer>((map) => core().mt_core_map_destroy(map));

function parsed(map: GameMap): Pointer {
  const known = parsedMaps.get(map);
  if (known) return known;
  const description = pack({ name: "", walls: [], ...map.description });
  const address = lend(description, (at, size) => core().mt_core_map_create(at, size));
  if (!address) throw new RangeError("this map's description can't be read");
  parsedMaps.set(map, address);
  unusedMaps.register(map, address);
  return address;
}

const spread = ({ x, y, z }: Point) => [x, y, z];

function step(
  mover: (typeof MOVERS)[number],
  { position, velocity, debt = 0 }: Motion & { debt?: number },
  { map, half, speed, gravity, dt }: MoveParameters,
  { move = ORIGIN, facing: { yaw, pitch, roll } = AHEAD, point = NOWHERE },
): Motion & { debt: number } {
  const changed = [...spread(position), ...spread(velocity), debt];
  const given = [...spread(half), speed, gravity, dt, ...spread(move), yaw, pitch, roll];
  const { buffer } = new Float64Array([...changed, ...given, ...spread(point)]);
  const after = lend(new Uint8Array(buffer), (at) => {
    core().mt_core_move(MOVERS.indexOf(mover), parsed(map), at);
    return [...copyDoubles(at, changed.length, new Float64Array(changed.length))];
  });
  return { position: pointFrom(after), velocity: pointFrom(after.slice(3)), debt: after[6] ?? 0 };
}

const motionOf = ({ position, velocity }: Motion): Motion => ({ position, velocity });

/** `move` is in world axes. */
export function moveWalk(motion: Motion, parameters: MoveParameters, move: Point): Motion {
  return motionOf(step("walk", motion, parameters, { move }));
}

/** `move` is forward, left and up, as the flyer sees them. */
export function moveFly(
  motion: Motion,
  parameters: MoveParameters,
  move: Point,
  facing: Facing,
): Motion {
  return motionOf(step("fly", motion, parameters, { move, facing }));
}

export function moveSeek(motion: Motion, parameters: MoveParameters, goal: Point): Motion {
  return motionOf(step("seek", motion, parameters, { point: goal }));
}

/**
 * Goes to the reported position, as far as walls and `speed` allow, or with no report walks by
 * `move`. `debt` is how far it has lately run ahead of its speed.
 */
export function moveClient(
  motion: Motion & { debt?: number },
  parameters: MoveParameters,
  move: Point,
  report?: Point,
): Motion & { debt: number } {
  return step("client", motion, parameters, { move, point: report });
}
