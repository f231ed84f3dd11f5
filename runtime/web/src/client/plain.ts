// Plain snapshots: whole and by name, as the admin API gives them too.

import { pointFrom } from "./geometry.js";
import { DEFAULT_RADIUS, named, type Field, type Fields, type Schema } from "./schema.js";
import type { Entity, Player, World } from "./world.js";

type PlainEntity = Partial<Omit<Entity, "fields">> & Pick<Entity, "id" | "kind"> & Fields;
type PlainPlayer = {
  id: number;
  name: string;
  avatar?: number;
  connected?: boolean;
  is_bot?: boolean;
} & Fields;

export interface PlainSnapshot {
  tick: number;
  time: number;
  camera?: number | number[];
  entities: PlainEntity[];
  players: PlainPlayer[];
  room?: Fields;
}

function declaredIn(object: Fields, fields: readonly Field[] = []): Fields {
  return Object.fromEntries(
    fields.filter(({ name }) => object[name] != null).map(({ name }) => [name, object[name]]),
  );
}

function entityOf(plain: PlainEntity, schema: Schema): Entity {
  const {
    id,
    kind,
    owner,
    parent,
    x = 0,
    y = 0,
    z = 0,
    vx = 0,
    vy = 0,
    vz = 0,
    yaw = 0,
    pitch = 0,
    roll = 0,
  } = plain;
  const { speed = 0, radius = DEFAULT_RADIUS, teleports = 0 } = plain;
  const fields = declaredIn(plain, named(schema.kinds, kind)?.fields);
  return {
    id,
    kind,
    owner,
    parent,
    x,
    y,
    z,
    vx,
    vy,
    vz,
    yaw,
    pitch,
    roll,
    speed,
    radius,
    teleports,
    fields,
  };
}

function playerOf(plain: PlainPlayer, schema: Schema): Player {
  const { id, name, avatar, connected = false, is_bot: isBot = false } = plain;
  return { id, name, avatar, connected, isBot, fields: declaredIn(plain, schema.player_fields) };
}

export function worldOfPlain(
  { tick, time, camera, entities, players, room = {} }: PlainSnapshot,
  schema: Schema,
): World {
  return {
    tick,
    time,
    camera: Array.isArray(camera) ? pointFrom(camera) : camera,
    entities: new Map(entities.map((entity) => [entity.id, entityOf(entity, schema)])),
    players: new Map(players.map((player) => [player.id, playerOf(player, schema)])),
    room: declaredIn(room, schema.room_fields),
  };
}
