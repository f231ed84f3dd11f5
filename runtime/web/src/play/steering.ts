// The per-tick input, from the keys, the sticks and the cursor.

import { bearing, clamp, easing, flatDistance, mix, mixAngles } from "../client/geometry.js";
import type { Input } from "../client/input.js";
import { fit, type Fields } from "../client/schema.js";
import { kindOf } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import type { Devices } from "./devices.js";
import { CENTRED, isTilted } from "./gamepad.js";
import type { Moment } from "./orders.js";
import { pointedValues } from "./pointing.js";

/** Radians that the climb and dive keys tilt the nose by. */
const STEEPEST = 1;
const TILT_HALF_LIFE = 0.05;
const TURN_HALF_LIFE = 0.015;
/** Walking to the cursor slows within this many radii of it, and stops within one. */
const ARRIVAL_RADII = 3;

/** What the cursor is good for just now. */
export type Pointed = "nothing" | "direction" | "destination";

/** What the avatar's mover would be, even while there is no avatar. */
export function flies(scope: Scope): boolean {
  const { schema } = scope.scene;
  const kind = kindOf(schema, scope.me?.avatar?.entity);
  return (kind ? [kind] : (schema.kinds ?? [])).some((each) => each.mover === "fly");
}

function declaredValues({ scope, pointing }: Moment, devices: Devices): Fields {
  const fields = scope.scene.schema.input_fields ?? [];
  const values = pointedValues(fields, pointing);
  const taps = devices.takeTaps();
  for (const field of fields) {
    if (field.bind === undefined) continue;
    const down = devices.isDown(field.bind) || taps.has(field.bind);
    values[field.name] = field.type === "bool" ? down : fit(field, down ? (field.max ?? 1) : 0);
  }
  return values;
}

export function steer(
  last: Input,
  now: Moment,
  devices: Devices,
  pointed: Pointed,
  seconds: number,
): Input {
  const {
    scope,
    pointing: { from, cursor, target },
  } = now;
  const keyed = scope.look.move === undefined || scope.look.move === "keys";
  const axis = (more: string[], less: string[]) =>
    keyed ? Number(devices.isDown(...more)) - Number(devices.isDown(...less)) : 0;
  const stick = scope.look.move === "none" ? CENTRED : devices.sticks.move;
  const [right, up] = isTilted(stick)
    ? [stick.x, stick.y]
    : [axis(["d", "right"], ["a", "left"]), axis(["w", "up"], ["s", "down"])];
  const fields = declaredValues(now, devices);
  const heading = pointed === "nothing" ? last.yaw : bearing(from, cursor);
  const chasing = pointed === "destination" && scope.look.move === "cursor" && !isTilted(stick);

  if (flies(scope)) {
    // The screen has no third axis to aim along, so what is under the cursor lends its own.
    const locked = target?.entity;
    const climb = axis(["r"], ["f"]);
    const tilt =
      climb === 0 && locked
        ? Math.atan2(locked.z - from.z, flatDistance(from, locked))
        : climb * STEEPEST;
    const yaw = mixAngles(last.yaw, heading, easing(seconds, TURN_HALF_LIFE));
    // Keys thrust along the nose. A stick says which way to go on the screen.
    const [cos, sin] = isTilted(stick) ? [Math.cos(yaw), Math.sin(yaw)] : [0, 1];
    const [ahead, left] = [right * cos + up * sin, up * cos - right * sin];
    return {
      move: { x: chasing ? 1 : ahead || Math.abs(climb), y: left, z: 0 },
      yaw,
      pitch: mix(last.pitch, tilt, easing(seconds, TILT_HALF_LIFE)),
      roll: 0,
      fields,
    };
  }
  if (scope.scene.schema.up === "y") {
    // Up and down are the mover's to use, as for a ladder, so they don't slow a run.
    const x = chasing ? clamp(cursor.x - from.x, -1, 1) : right;
    const facing = x === 0 ? last.yaw : x > 0 ? 0 : Math.PI;
    const yaw = scope.look.aim === false ? facing : heading;
    return { move: { x, y: up, z: 0 }, yaw, pitch: 0, roll: 0, fields };
  }
  const radii = flatDistance(from, cursor) / (scope.me?.avatar?.entity.radius ?? 1);
  // A walker is no faster along a diagonal, but a car's wheel takes nothing from its throttle.
  const drives = kindOf(scope.scene.schema, scope.me?.avatar?.entity)?.lua_turns;
  const length = drives ? 1 : Math.max(1, Math.hypot(right, up));
  const pace = chasing ? clamp((radii - 1) / (ARRIVAL_RADII - 1), 0, 1) : 1 / length;
  const [x, y] = chasing ? [Math.cos(heading), Math.sin(heading)] : [right, up];
  const walking = x * pace !== 0 || y * pace !== 0;
  const yaw = scope.look.aim !== false ? heading : walking ? Math.atan2(y, x) : last.yaw;
  return { move: { x: x * pace, y: y * pace, z: 0 }, yaw, pitch: 0, roll: 0, fields };
}
