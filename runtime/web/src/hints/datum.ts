// What a path can lead to: a plain value, or a thing with members. The schema says which numbers
// are references, so it is carried along.

import { TURN, type Point } from "../client/geometry.js";
import type { GameMap } from "../client/map.js";
import { named, type Field, type Fields, type Schema } from "../client/schema.js";
import type { Entity, Player, World } from "../client/world.js";
import { finite, isTable, kindOf, own } from "./looks.js";

/** Everything that there is to draw. */
export interface Scene {
  schema: Schema;
  map: GameMap;
  world: World;
  /** The viewer's player id. The console has none. */
  me: number | undefined;
}

export type Datum =
  undefined | boolean | number | string | EntityDatum | PlayerDatum | RecordDatum | ListDatum;

const AXES = ["x", "y", "z"];
const SIDES = ["right", "up", "left", "down"];
/** In world units a second. */
const SLOWEST_MOVE = 0.05;
const ENTITY_NUMBERS = [
  "id",
  "x",
  "y",
  "z",
  "vx",
  "vy",
  "vz",
  "yaw",
  "pitch",
  "roll",
  "speed",
  "radius",
] as const;

export function entityDatum(scene: Scene, id: number | undefined): EntityDatum | undefined {
  const entity = id === undefined ? undefined : scene.world.entities.get(id);
  return entity && new EntityDatum(scene, entity);
}

export function playerDatum(scene: Scene, id: number | undefined): PlayerDatum | undefined {
  const player = id === undefined ? undefined : scene.world.players.get(id);
  return player && new PlayerDatum(scene, player);
}

export function datumOf(scene: Scene, value: unknown, field?: Field): Datum {
  if (typeof value === "number" && field?.type === "entity") return entityDatum(scene, value);
  if (typeof value === "number" && field?.type === "player") return playerDatum(scene, value);
  if (typeof value === "number" || typeof value === "string" || typeof value === "boolean")
    return value;
  if (Array.isArray(value))
    return new ListDatum(scene, value, field?.list ? { ...field, list: false } : undefined);
  return isTable(value) ? new RecordDatum(scene, value, field?.fields) : undefined;
}

export class RecordDatum {
  constructor(
    private readonly scene: Scene,
    readonly raw: Fields,
    private readonly declared?: readonly Field[],
  ) {}

  member(name: string): Datum {
    return datumOf(this.scene, own(this.raw, name), named(this.declared, name));
  }

  text(): string {
    return Object.keys(this.raw)
      .map((name) => textOf(this.member(name)))
      .join(" ");
  }
}

export class ListDatum {
  constructor(
    private readonly scene: Scene,
    readonly raw: readonly unknown[],
    private readonly item?: Field,
  ) {}

  items(): Datum[] {
    return this.raw.map((value) => datumOf(this.scene, value, this.item));
  }

  member(name: string): Datum {
    if (name === "count") return this.raw.length;
    const index = AXES.includes(name) ? AXES.indexOf(name) : Number(name) - 1;
    return datumOf(this.scene, this.raw[index], this.item);
  }

  text(): string {
    return this.items()
      .map((item) => textOf(item))
      .join(", ");
  }
}

export class EntityDatum {
  constructor(
    private readonly scene: Scene,
    readonly entity: Entity,
  ) {}

  get raw(): number {
    return this.entity.id;
  }

  get owner(): PlayerDatum | undefined {
    return playerDatum(this.scene, this.entity.owner);
  }

  /** Along the ground: a fall doesn't count. */
  get isMoving(): boolean {
    const { vx, vy } = this.entity;
    return Math.hypot(vx, this.scene.schema.up === "y" ? 0 : vy) > SLOWEST_MOVE;
  }

  member(name: string): Datum {
    const field = named(kindOf(this.scene.schema, this.entity)?.fields, name);
    if (field) return datumOf(this.scene, this.entity.fields[name], field);
    if (name === "owner") return this.owner;
    if (name === "kind") return this.entity.kind;
    if (name === "moving") return this.isMoving;
    if (name === "facing") return SIDES.at(Math.round((4 * this.entity.yaw) / TURN) % 4);
    const number = ENTITY_NUMBERS.find((known) => known === name);
    return number && this.entity[number];
  }

  text(): string {
    return this.owner?.text() ?? this.entity.kind;
  }
}

export class PlayerDatum {
  constructor(
    private readonly scene: Scene,
    readonly player: Player,
  ) {}

  get raw(): number {
    return this.player.id;
  }

  get avatar(): EntityDatum | undefined {
    return entityDatum(this.scene, this.player.avatar);
  }

  member(name: string): Datum {
    const field = named(this.scene.schema.player_fields, name);
    if (field) return datumOf(this.scene, this.player.fields[name], field);
    if (name === "avatar") return this.avatar;
    if (name === "is_bot") return this.player.isBot;
    return name === "id" || name === "name" || name === "connected" ? this.player[name] : undefined;
  }

  text(): string {
    return this.player.name;
  }
}

export function memberOf(datum: Datum, name: string): Datum {
  return typeof datum === "object" ? datum.member(name) : undefined;
}

/** As it would travel in a packet. */
export function rawOf(datum: Datum): unknown {
  return typeof datum === "object" ? datum.raw : datum;
}

export function textOf(datum: Datum): string {
  if (typeof datum === "object") return datum.text();
  if (typeof datum === "number") return String(Number(datum.toFixed(2)));
  if (typeof datum === "boolean") return datum ? "yes" : "no";
  return datum ?? "";
}

export function isTrue(datum: Datum): boolean {
  return datum instanceof ListDatum ? datum.raw.length > 0 : Boolean(datum);
}

export function pointOf(datum: Datum): Point | undefined {
  const place = datum instanceof PlayerDatum ? datum.avatar : datum;
  const [x, y, z = 0] = AXES.map((axis) => finite(memberOf(place, axis)));
  return x === undefined || y === undefined ? undefined : { x, y, z };
}
