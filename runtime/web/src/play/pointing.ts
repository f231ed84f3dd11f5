// Where the player points, and how that fills the fields whose source is "cursor" or "target".

import { bearing, flatDistance, type Point } from "../client/geometry.js";
import { fit, type Field, type Fields } from "../client/schema.js";
import type { EntityDatum } from "../hints/datum.js";

export interface Pointing {
  /** The avatar, or else the camera. */
  from: Point;
  cursor: Point;
  target: EntityDatum | undefined;
}

function pointedValue(field: Field, { from, cursor, target }: Pointing): unknown {
  if (field.source === "target") return field.type === "player" ? target?.owner?.raw : target?.raw;
  if (field.type === "vec3") return [cursor.x, cursor.y, cursor.z];
  if (field.type === "record" || field.type === "any") return { ...cursor };
  if (field.type === "angle") return bearing(from, cursor);
  const axis = (["x", "y", "z"] as const).find((name) => field.name.endsWith(name));
  return fit(field, axis ? cursor[axis] : flatDistance(from, cursor));
}

/** A field with no target to hold is there, as undefined, so it counts as answered. */
export function pointedValues(fields: readonly Field[] | undefined, pointing: Pointing): Fields {
  const pointed = (fields ?? []).filter(
    (field) => field.source === "cursor" || field.source === "target",
  );
  return Object.fromEntries(pointed.map((field) => [field.name, pointedValue(field, pointing)]));
}
