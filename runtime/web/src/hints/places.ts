// Where an effect happens.

import type { Point } from "../client/geometry.js";
import type { Packet } from "../client/schema.js";
import { EntityDatum, PlayerDatum, type Datum } from "./datum.js";
import type { Scope } from "./scope.js";

/** The packet's points, with its own x and y first, and then those that are written out. */
function pointsOf(scope: Scope, packet: Packet, subject: Datum): Point[] {
  const isReference = (type: string) => Number(type === "entity" || type === "player");
  const fields = [...(packet.fields ?? [])].sort(
    (a, b) => isReference(a.type) - isReference(b.type),
  );
  return ["self", ...fields.map((field) => field.name)].flatMap(
    (path) => scope.point(path, subject) ?? [],
  );
}

/** The point at the hint's path. With no hint, it is the field `name`, or else the point at `index`. */
export function placeOf(
  scope: Scope,
  packet: Packet,
  subject: Datum,
  hint: unknown,
  name: string,
  index: number,
): Point | undefined {
  if (hint !== undefined) return scope.point(hint, subject);
  return scope.point(name, subject) ?? pointsOf(scope, packet, subject)[index];
}

/** The entity at the hint's path. With no hint, it is the subject or the first that the packet names. */
export function actorOf(
  scope: Scope,
  packet: Packet,
  subject: Datum,
  hint: unknown,
): number | undefined {
  const usual = ["self", ...(packet.fields ?? []).map((field) => field.name)];
  for (const path of typeof hint === "string" ? [hint] : usual) {
    const found = scope.path(path, subject);
    const actor = found instanceof PlayerDatum ? found.avatar : found;
    if (actor instanceof EntityDatum) return actor.raw;
  }
  return undefined;
}
