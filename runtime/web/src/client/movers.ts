// One tick of each mover, as the server works it out in runtime/world/mover.c. The vectors in
// proto/movers.json hold the two together.

import { along, lengthOf, ORIGIN, scaled, type Point } from "./geometry.js";
import type { GameMap } from "./map.js";
import type { Kind } from "./schema.js";
import { pushOut, slide } from "./slide.js";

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

/** A `client` mover may run this many seconds ahead, and this much faster than its speed. */
const BURST_SECONDS = 0.5;
const SPEED_TOLERANCE = 1.05;
/** Within this of the ground counts as standing on it. */
const FOOTING = 0.02;

/** Half the size of the box around an entity. */
export function halfOf({ shape, height = 0, size }: Kind, radius: number): Point {
  const [x = 2 * radius, y = 2 * radius, z = 2 * radius] = shape === "box" ? (size ?? []) : [];
  return { x: x / 2, y: y / 2, z: shape === "capsule" ? Math.max(height / 2, radius) : z / 2 };
}

function capped(move: Point, most: number): Point {
  const length = lengthOf(move);
  return length > most ? scaled(move, most / length) : move;
}

const level = (point: Point) => ({ ...point, z: 0 });

function groundUnder({ map, half }: MoveParameters, at: Point): number {
  return map.heights ? map.height(at.x, at.y) + half.z : -Infinity;
}

function advance(from: Point, { map, half, dt }: MoveParameters, velocity: Point): Motion {
  const { end, blocked } = slide(map, half, from, scaled(velocity, dt));
  const left = { ...velocity };
  for (const axis of blocked) left[axis] = 0;
  return { position: end, velocity: left };
}

function landed({ position, velocity }: Motion, ground: number): Motion {
  return { position: { ...position, z: ground }, velocity: level(velocity) };
}

function walkAt(motion: Motion, parameters: MoveParameters, pace: Point): Motion {
  const { map, half, gravity, dt } = parameters;
  const falls = gravity !== 0;
  const from = pushOut(map, half, motion.position, !falls);
  const standing = motion.velocity.z <= 0 && from.z <= groundUnder(parameters, from) + FOOTING;
  const z = falls ? motion.velocity.z - gravity * dt : 0;
  const next = advance(from, parameters, { ...pace, z });
  if (!map.heights) return next;
  // It keeps its feet down a slope of 45 degrees, where it would otherwise skip.
  const ground = groundUnder(parameters, next.position);
  const reach = standing ? lengthOf(level(pace)) * dt : 0;
  return !falls || next.position.z <= ground + reach ? landed(next, ground) : next;
}

function flyAt(motion: Motion, parameters: MoveParameters, velocity: Point): Motion {
  const from = pushOut(parameters.map, parameters.half, motion.position, false);
  const next = advance(from, parameters, velocity);
  const ground = groundUnder(parameters, next.position);
  return next.position.z < ground ? landed(next, ground) : next;
}

/** `move` is in world axes. */
export function moveWalk(motion: Motion, parameters: MoveParameters, move: Point): Motion {
  return walkAt(motion, parameters, scaled(capped(level(move), 1), parameters.speed));
}

/** `move` is forward, left and up, as the flyer sees them. */
export function moveFly(
  motion: Motion,
  parameters: MoveParameters,
  move: Point,
  { yaw, pitch, roll }: Facing,
): Motion {
  const { sin, cos } = Math;
  const { x, y, z } = scaled(capped(move, 1), parameters.speed);
  const left = y * cos(roll) - z * sin(roll);
  const lift = y * sin(roll) + z * cos(roll);
  const ahead = x * cos(pitch) - lift * sin(pitch);
  return flyAt(motion, parameters, {
    x: ahead * cos(yaw) - left * sin(yaw),
    y: ahead * sin(yaw) + left * cos(yaw),
    z: x * sin(pitch) + lift * cos(pitch),
  });
}

export function moveSeek(motion: Motion, parameters: MoveParameters, goal: Point): Motion {
  const arriving = scaled(along(goal, motion.position, -1), 1 / parameters.dt);
  return parameters.gravity === 0
    ? flyAt(motion, parameters, capped(arriving, parameters.speed))
    : walkAt(motion, parameters, capped(level(arriving), parameters.speed));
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
  const { speed, dt } = parameters;
  const { debt = 0 } = motion;
  const walks = !report || parameters.gravity !== 0 || parameters.map.heights !== undefined;
  const asked = report
    ? along(report, motion.position, -1)
    : scaled(capped(level(move), 1), speed * dt);
  const wanted = walks ? level(asked) : asked;
  const earned = speed * SPEED_TOLERANCE * dt;
  const step = debt + lengthOf(wanted) - earned <= speed * BURST_SECONDS ? wanted : ORIGIN;
  return {
    ...(walks ? walkAt : flyAt)(motion, parameters, scaled(step, 1 / dt)),
    debt: Math.min(Math.max(debt + lengthOf(step) - earned, 0), speed * BURST_SECONDS),
  };
}
