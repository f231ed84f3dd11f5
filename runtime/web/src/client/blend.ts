// Where an entity is between, or after, the moments at which it was seen.

import { mix, mixAngles, mixPoints } from "./geometry.js";
import type { Kind } from "./schema.js";
import type { Entity, World } from "./world.js";

/** Along its velocity, or a projectile's arc. */
export function extrapolated(entity: Entity, kind: Kind | undefined, seconds: number): Entity {
  const gravity = kind?.mover === "ballistic" ? (kind.gravity ?? 0) : 0;
  return {
    ...entity,
    x: entity.x + entity.vx * seconds,
    y: entity.y + entity.vy * seconds,
    z: entity.z + entity.vz * seconds - 0.5 * gravity * seconds * seconds,
    vz: entity.vz - gravity * seconds,
  };
}

/** One that jumped stays where it was until it is where it went. */
export function blendEntity(from: Entity, to: Entity, part: number): Entity {
  if (from === to || from.teleports !== to.teleports) return from;
  return {
    ...from,
    ...mixPoints(from, to, part),
    yaw: mixAngles(from.yaw, to.yaw, part),
    pitch: mixAngles(from.pitch, to.pitch, part),
    roll: mixAngles(from.roll, to.roll, part),
    radius: mix(from.radius, to.radius, part),
  };
}

/** `to`, with its entities only `part` of the way from where they were in `from`. */
export function blend(from: World, to: World, part: number): World {
  const entities = new Map<number, Entity>();
  for (const [id, entity] of to.entities)
    entities.set(id, blendEntity(entity, from.entities.get(id) ?? entity, 1 - part));
  return {
    ...to,
    tick: mix(from.tick, to.tick, part),
    time: mix(from.time, to.time, part),
    entities,
  };
}
