// The console gets plain snapshots a few times a second, and glides from one to the next.

import { mix, mixAngles, mixPoints } from "../client/geometry.js";
import type { Entity, World } from "../client/world.js";

/** One that jumped stays where it was until it is where it went. */
function blendEntity(from: Entity, to: Entity, part: number): Entity {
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
