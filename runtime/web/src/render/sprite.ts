// A look, evaluated for one thing in one frame.

import { pictures, type Picture } from "../assets/picture.js";
import { clamp, type Point } from "../client/geometry.js";
import { DEFAULT_RADIUS, type Kind } from "../client/schema.js";
import { EntityDatum, type Datum } from "../hints/datum.js";
import { kindLook, kindOf, tables, type EntityLook } from "../hints/looks.js";
import { colorOfWord } from "../hints/palette.js";
import type { Scope } from "../hints/scope.js";

export interface Sprite extends Point {
  look: EntityLook;
  subject: Datum;
  /** Neither is there for an area or a preview. */
  of?: EntityDatum;
  kind?: Kind;
  /** A name or a polygon. */
  shape: unknown;
  /** Drawn in place of the shape, once it has loaded. */
  picture?: Picture;
  /** It is a ring or an area, on the ground. */
  flat: boolean;
  color: string;
  radius: number;
  /** How much longer it is along y than along x. */
  stretch: number;
  angle: number;
  opacity: number;
  layer: number;
  /** It is a player's avatar. */
  played: boolean;
}

function defaultShape(kind: Kind | undefined): string {
  if (kind?.mover === "ballistic") return "dot";
  if (kind?.mover === "fly") return "ship";
  return kind?.shape === "box" ? "square" : kind?.body === "trigger" ? "area" : "circle";
}

/** Undefined while the look's `when` fails. */
export function spriteOf(
  scope: Scope,
  look: EntityLook,
  subject: Datum,
  at: Point,
): Sprite | undefined {
  if (!scope.holds(look.when, subject)) return undefined;
  const of = subject instanceof EntityDatum ? subject : undefined;
  const kind = kindOf(scope.scene.schema, of?.entity);
  const owner = of?.owner;
  const shape = scope.value(look.shape, subject) ?? defaultShape(kind);
  const picture = pictures.get(scope.word(look.sprite, subject));
  const flat = !picture && (shape === "ring" || shape === "area");
  const [long, wide] = kind?.shape === "box" ? (kind.size ?? []) : [];
  const body = long === undefined ? (of?.entity.radius ?? DEFAULT_RADIUS) : long / 2;
  const tall = kind?.shape === "capsule" && scope.scene.schema.up === "y" ? kind.height : undefined;
  const turns =
    typeof look.turn === "boolean" ? look.turn : kind?.shape !== "box" || look.barrel !== undefined;
  const yaw =
    kind?.mover === "ballistic" && of
      ? Math.atan2(of.entity.vy, of.entity.vx)
      : (of?.entity.yaw ?? 0);
  return {
    x: at.x,
    y: at.y,
    z: at.z,
    look,
    subject,
    of,
    kind,
    shape,
    picture,
    flat,
    color:
      scope.color(look.color, subject) ??
      (owner ? scope.playerColor(owner) : colorOfWord(`a ${kind?.name ?? ""}`)),
    radius: Math.max(
      0,
      (scope.number(look.radius, subject) ?? body) * (scope.number(look.scale, subject) ?? 1),
    ),
    stretch: long && wide ? wide / long : tall && body > 0 ? Math.max(1, tall / 2 / body) : 1,
    angle: (turns ? yaw : 0) + (scope.number(look.spin, subject) ?? 0) * scope.scene.world.time,
    opacity: clamp(scope.number(look.opacity, subject) ?? 1, 0, 1),
    layer: scope.number(look.layer, subject) ?? (flat ? -1 : 0),
    played: owner !== undefined && owner.player.avatar === of?.raw,
  };
}

/** Everything in the scene, in the order to draw it. */
export function spritesOf(scope: Scope): Sprite[] {
  const { scene, room } = scope;
  const sprites: Sprite[] = [];
  for (const look of tables(scope.look.areas)) {
    const at = scope.point(look.at, room) ?? {
      x: scope.number(look.x, room) ?? 0,
      y: scope.number(look.y, room) ?? 0,
      z: 0,
    };
    const sprite = spriteOf(scope, { shape: "ring", layer: -1, ...look }, room, at);
    if (sprite) sprites.push(sprite);
  }
  for (const entity of scene.world.entities.values()) {
    const sprite = spriteOf(
      scope,
      kindLook(kindOf(scene.schema, entity)),
      new EntityDatum(scene, entity),
      entity,
    );
    if (sprite) sprites.push(sprite);
  }
  return sprites.sort((a, b) => a.layer - b.layer || inFront(scope, a, b));
}

/** Pictures stand on the ground, so seen from above, the one lower on the screen is nearer. */
function inFront({ scene }: Scope, a: Sprite, b: Sprite): number {
  const depth = scene.schema.sprites && scene.schema.up !== "y" ? b.y - a.y : 0;
  return depth || Number(a.played) - Number(b.played) || a.z - b.z;
}
