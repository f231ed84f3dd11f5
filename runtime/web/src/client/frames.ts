// From the core's frames, which are rows of numbers, to worlds that never change.

import { core, copyDoubles, errorOf, resultOf, textAt, type Pointer } from "./core.js";
import { unpack } from "./packing.js";
import type { Fields, Schema } from "./schema.js";
import type { Entity, Player, Snapshot, World } from "./world.js";

// The places of the members of mt_core_frame, mt_core_entity and mt_core_player.
// prettier-ignore
const FRAME = {
  tick: 0, time: 1, entities: 2, players: 3, roomRevision: 4, cameraEntity: 5, hasCameraPoint: 6,
  cameraPoint: 7, input: 10, inputAge: 11, inputsQueued: 12, partial: 13, delay: 14,
  corrections: 15, size: 16,
} as const;
// prettier-ignore
const ENTITY = {
  id: 0, kind: 1, owner: 2, parent: 3, position: 4, velocity: 7, yaw: 10, pitch: 11, roll: 12,
  speed: 13, radius: 14, teleports: 15, tick: 16, revision: 17, size: 18,
} as const;
const PLAYER = { id: 0, avatar: 1, connected: 2, isBot: 3, revision: 4, size: 5 } as const;

/** The frame's size is known, so every place that is read has a number. */
type Row = (place: number) => number;

/** A frame is read before the next is made, so all of them are copied to this one place. */
let numbers = new Float64Array(FRAME.size);

function rowOf(start: number): Row {
  return (place) => numbers[start + place] ?? 0;
}

interface Known {
  revision: number;
  packed: Record<string, Uint8Array>;
  fields: Fields;
}

function same(a: Uint8Array, b: Uint8Array | undefined): boolean {
  return a.length === b?.length && a.every((byte, index) => byte === b[index]);
}

/** The declared fields of some objects, of which only those that have changed are read again. */
class FieldCache {
  private readonly known = new Map<number, Known>();

  constructor(
    private readonly handle: Pointer,
    private readonly fetch: (id: number, revision: number) => number,
  ) {}

  get(id: number, revision: number): Fields {
    const old = this.known.get(id);
    if (old?.revision === revision) return old.fields;
    if (!this.fetch(id, revision)) throw new RangeError(errorOf(this.handle));
    const packed = unpack(resultOf(this.handle)) as Known["packed"];
    const fields: Fields = {};
    for (const [name, bytes] of Object.entries(packed)) {
      const value = same(bytes, old?.packed[name]) ? old?.fields[name] : unpack(bytes);
      if (value != null) fields[name] = value;
    }
    this.known.set(id, { revision, packed, fields });
    return fields;
  }

  keepOnly(present: ReadonlyMap<number, unknown>): void {
    if (this.known.size === present.size) return;
    for (const id of this.known.keys()) if (!present.has(id)) this.known.delete(id);
  }
}

function entityOf(at: Row, { kinds }: Schema, cache: FieldCache): Entity {
  return {
    id: at(ENTITY.id),
    kind: kinds?.[at(ENTITY.kind)]?.name ?? "",
    owner: at(ENTITY.owner) || undefined,
    parent: at(ENTITY.parent) || undefined,
    x: at(ENTITY.position),
    y: at(ENTITY.position + 1),
    z: at(ENTITY.position + 2),
    vx: at(ENTITY.velocity),
    vy: at(ENTITY.velocity + 1),
    vz: at(ENTITY.velocity + 2),
    yaw: at(ENTITY.yaw),
    pitch: at(ENTITY.pitch),
    roll: at(ENTITY.roll),
    speed: at(ENTITY.speed),
    radius: at(ENTITY.radius),
    teleports: at(ENTITY.teleports),
    fields: cache.get(at(ENTITY.id), at(ENTITY.revision)),
  };
}

class Frame {
  readonly head = rowOf(0);

  constructor(address: Pointer) {
    copyDoubles(address, FRAME.size, numbers);
    const size = this.head(FRAME.entities) * ENTITY.size + this.head(FRAME.players) * PLAYER.size;
    if (numbers.length < FRAME.size + size) numbers = new Float64Array(FRAME.size + 2 * size);
    copyDoubles(address, FRAME.size + size, numbers);
  }

  eachEntity(visit: (row: Row) => void): void {
    for (let index = 0; index < this.head(FRAME.entities); index++)
      visit(rowOf(FRAME.size + index * ENTITY.size));
  }

  eachPlayer(visit: (row: Row) => void): void {
    const start = FRAME.size + this.head(FRAME.entities) * ENTITY.size;
    for (let index = 0; index < this.head(FRAME.players); index++)
      visit(rowOf(start + index * PLAYER.size));
  }

  entities(schema: Schema, cache: FieldCache): Map<number, Entity> {
    const entities = new Map<number, Entity>();
    this.eachEntity((at) => entities.set(at(ENTITY.id), entityOf(at, schema, cache)));
    cache.keepOnly(entities);
    return entities;
  }

  camera(): World["camera"] {
    const { head } = this;
    if (!head(FRAME.hasCameraPoint)) return head(FRAME.cameraEntity) || undefined;
    const start = FRAME.cameraPoint;
    return { x: head(start), y: head(start + 1), z: head(start + 2) };
  }

  fresh(): Set<number> | undefined {
    if (!this.head(FRAME.partial)) return undefined;
    const fresh = new Set<number>();
    this.eachEntity((at) => at(ENTITY.tick) === this.head(FRAME.tick) && fresh.add(at(ENTITY.id)));
    return fresh;
  }
}

export class Frames {
  /** As of the last snapshot. */
  delay = 0;
  corrections = 0;
  private readonly sent: FieldCache;
  private readonly drawn: FieldCache;
  private readonly players: FieldCache;
  private readonly room: FieldCache;
  private readonly names = new WeakMap<Fields, string>();

  constructor(private readonly handle: Pointer) {
    const ofEntity = (id: number, revision: number) =>
      core().mt_core_entity_fields(handle, id, revision);
    this.sent = new FieldCache(handle, ofEntity);
    this.drawn = new FieldCache(handle, ofEntity);
    this.players = new FieldCache(handle, (id) => core().mt_core_player_fields(handle, id));
    this.room = new FieldCache(handle, () => core().mt_core_room_fields(handle));
  }

  /** Undefined until the epoch has had a snapshot. */
  latest(schema: Schema): Snapshot | undefined {
    const address = core().mt_core_latest(this.handle);
    if (!address) return undefined;
    const frame = new Frame(address);
    const { head } = frame;
    const players = new Map<number, Player>();
    frame.eachPlayer((at) => players.set(at(PLAYER.id), this.playerOf(at)));
    this.players.keepOnly(players);
    this.delay = head(FRAME.delay);
    this.corrections = head(FRAME.corrections);
    return {
      tick: head(FRAME.tick),
      time: head(FRAME.time),
      entities: frame.entities(schema, this.sent),
      players,
      room: this.room.get(0, head(FRAME.roomRevision)),
      camera: frame.camera(),
      input: head(FRAME.input),
      inputAge: head(FRAME.inputAge),
      inputsQueued: head(FRAME.inputsQueued),
      fresh: frame.fresh(),
    };
  }

  /** Players and the room have nothing to smooth, so they are the latest's. */
  view(schema: Schema, { players, room, camera }: Snapshot): World | undefined {
    const address = core().mt_core_view(this.handle);
    if (!address) return undefined;
    const frame = new Frame(address);
    const entities = frame.entities(schema, this.drawn);
    return {
      tick: frame.head(FRAME.tick),
      time: frame.head(FRAME.time),
      entities,
      players,
      room,
      camera,
    };
  }

  private playerOf(at: Row): Player {
    const id = at(PLAYER.id);
    // A new name is a new revision, and so a new object of fields.
    const fields = this.players.get(id, at(PLAYER.revision));
    const name = this.names.get(fields) ?? textAt(core().mt_core_player_name(this.handle, id));
    this.names.set(fields, name);
    return {
      id,
      name,
      avatar: at(PLAYER.avatar) || undefined,
      connected: at(PLAYER.connected) !== 0,
      isBot: at(PLAYER.isBot) !== 0,
      fields,
    };
  }
}
