// One epoch's copy of a room, kept up by compact snapshots. It follows docs/protocol.md.

import { BitReader, STEPS_PER_RADIAN, STEPS_PER_UNIT, wrap } from "./bits.js";
import { extrapolated } from "./blend.js";
import { Cells, ENTITY_CELL, PLAYER_CELL } from "./cells.js";
import type { Point } from "./geometry.js";
import type { Ack } from "./input.js";
import type { Epoch } from "./messages.js";
import { DEFAULT_RADIUS, type Field, type Kind } from "./schema.js";
import type { Entity, Player, Snapshot } from "./world.js";

/** x, y, z, yaw, pitch and roll, in the wire's whole numbers. */
type Pose = readonly number[];

interface Body {
  kind: Kind;
  cells: Cells;
  pose: Pose;
  /** By serial, modulo its length. */
  history: Pose[];
  /** Undefined since it last changed. */
  entity?: Entity;
}

const HISTORY = 32;
const FIRST_ANGLE = 3;
const AT_REST: Pose = [0, 0, 0, 0, 0, 0];
const LARGEST_TRANSFER = 64 << 20;

function readPoint(reader: BitReader): Point {
  return {
    x: reader.signed() / STEPS_PER_UNIT,
    y: reader.signed() / STEPS_PER_UNIT,
    z: reader.signed() / STEPS_PER_UNIT,
  };
}

function readRemovals(reader: BitReader, objects: Map<number, unknown>): void {
  for (let left = reader.number(); left > 0; left--) {
    const after = reader.number();
    const last = after + (reader.number() || Infinity);
    for (const id of objects.keys()) if (id > after && id <= last) objects.delete(id);
  }
}

/** `remembered` gives the entity's pose of so many snapshots ago. */
function readPose(
  reader: BitReader,
  remembered: (age: number) => Pose,
  age: number,
  span: number,
): Pose {
  const [x, y, yaw] = [reader.signed(), reader.signed(), reader.signed()];
  const [z, pitch, roll] = reader.flag()
    ? [reader.signed(), reader.signed(), reader.signed()]
    : [0, 0, 0];
  const last = age === 0 ? AT_REST : remembered(age);
  const before = age === 0 || span === 0 ? last : remembered(age + span);
  return [x, y, z, yaw, pitch, roll].map((miss, part) => {
    const fold = part < FIRST_ANGLE ? Number : wrap;
    const change = fold((last[part] ?? 0) - (before[part] ?? 0));
    return fold((last[part] ?? 0) + Math.trunc((change * age) / (span || 1)) + miss);
  });
}

function entityOf(id: number, { kind, cells, pose }: Body): Entity {
  const [x = 0, y = 0, z = 0, yaw = 0, pitch = 0, roll = 0] = pose;
  return {
    id,
    kind: kind.name,
    owner: cells.number(ENTITY_CELL.owner),
    parent: cells.number(ENTITY_CELL.parent),
    x: x / STEPS_PER_UNIT,
    y: y / STEPS_PER_UNIT,
    z: z / STEPS_PER_UNIT,
    vx: cells.number(ENTITY_CELL.vx) ?? 0,
    vy: cells.number(ENTITY_CELL.vy) ?? 0,
    vz: cells.number(ENTITY_CELL.vz) ?? 0,
    yaw: yaw / STEPS_PER_RADIAN,
    pitch: pitch / STEPS_PER_RADIAN,
    roll: roll / STEPS_PER_RADIAN,
    speed: cells.number(ENTITY_CELL.speed) ?? kind.speed ?? 0,
    radius: cells.number(ENTITY_CELL.radius) ?? kind.radius ?? DEFAULT_RADIUS,
    teleports: cells.number(ENTITY_CELL.teleports) ?? 0,
    fields: cells.fields,
  };
}

const byId = <T>(objects: Map<number, T>) => [...objects].sort(([a], [b]) => a - b);

export class Replica {
  /** Undefined until the first snapshot. */
  ack: Ack | undefined;
  private room = new Cells();
  private readonly players = new Map<number, Cells>();
  private readonly bodies = new Map<number, Body>();
  private transfer = { id: -1, bytes: new Uint8Array() };

  /** A reload that keeps the epoch replaces `epoch`, for its clock. */
  constructor(
    public epoch: Epoch,
    private readonly viewer: number | undefined,
  ) {}

  /** Undefined for a snapshot of another epoch, or a late one. Throws for a damaged one. */
  apply(bytes: Uint8Array): Snapshot | undefined {
    const reader = new BitReader(bytes);
    if (reader.bits(16) !== this.epoch.epoch % 2 ** 16) return undefined;
    const serial = reader.bits(16);
    const gap = this.ack ? wrap(serial - this.ack.serial) : Infinity;
    if (gap <= 0) return undefined;

    const [tick, input, inputAge, inputsQueued] = [
      reader.number(),
      reader.number(),
      reader.number(),
      reader.number(),
    ];
    const partial = reader.flag();
    const velocity = readPoint(reader);
    const camera = !reader.flag() ? undefined : reader.flag() ? reader.number() : readPoint(reader);
    if (reader.flag()) this.readPiece(reader);
    if (reader.flag()) {
      if (reader.flag()) this.room = new Cells();
      this.readCells(reader, this.room, this.epoch.schema.room_fields);
    }
    this.readPlayers(reader);
    const listed = this.readEntities(reader, serial);

    const missed =
      this.ack && gap <= HISTORY
        ? ((this.ack.missed * 2 ** gap) % 2 ** HISTORY) + 2 ** (gap - 1) - 1
        : 2 ** HISTORY - 1;
    this.ack = { serial, missed };
    const time = this.epoch.time + (tick - this.epoch.tick) / this.epoch.tick_rate;
    const fresh = partial ? listed : undefined;
    return {
      tick,
      time,
      input,
      inputAge,
      inputsQueued,
      camera,
      fresh,
      ...this.objects(time, velocity),
    };
  }

  private readPiece(reader: BitReader): void {
    const [id, size, offset] = [reader.bits(8), reader.number(), reader.number()];
    if (size > LARGEST_TRANSFER) throw new RangeError("a transfer is too large");
    if (id !== this.transfer.id) this.transfer = { id, bytes: new Uint8Array(size) };
    this.transfer.bytes.set(reader.blob(), offset);
  }

  private readCells(reader: BitReader, cells: Cells, declared: Field[] | undefined): void {
    cells.read(reader.flag() ? new BitReader(this.transfer.bytes) : reader, declared);
  }

  private readPlayers(reader: BitReader): void {
    readRemovals(reader, this.players);
    for (let left = reader.number(), id = 0; left > 0; left--) {
      id = reader.nextId(id);
      const cells = reader.flag() ? new Cells() : this.players.get(id);
      if (!cells) throw new RangeError(`player ${id} changed, but was never sent`);
      this.readCells(reader, cells, this.epoch.schema.player_fields);
      this.players.set(id, cells);
    }
  }

  private readEntities(reader: BitReader, serial: number): Set<number> {
    readRemovals(reader, this.bodies);
    const listed = new Set<number>();
    for (let left = reader.number(), id = 0, age = 0, span = 0; left > 0; left--) {
      id = reader.nextId(id);
      let moved = reader.flag();
      const body = !moved && reader.flag() ? this.create(id, reader.number()) : this.bodies.get(id);
      if (!body) throw new RangeError(`entity ${id} changed, but was never sent`);
      if (!moved) {
        this.readCells(reader, body.cells, body.kind.fields);
        moved = reader.flag();
        if (moved) [age, span] = [reader.number(), reader.number()];
      }
      if (moved)
        body.pose = readPose(
          reader,
          (ago) => body.history[(serial - ago) & (HISTORY - 1)] ?? AT_REST,
          age,
          span,
        );
      body.history[serial % HISTORY] = body.pose;
      body.entity = undefined;
      listed.add(id);
    }
    return listed;
  }

  private create(id: number, kindIndex: number): Body {
    const kind = this.epoch.schema.kinds?.[kindIndex];
    if (!kind) throw new RangeError(`entity ${id} is of an unknown kind`);
    const { pose = AT_REST, history = [] } = this.bodies.get(id) ?? {};
    const body = { kind, cells: new Cells(), pose, history };
    this.bodies.set(id, body);
    return body;
  }

  private objects(time: number, velocity: Point): Pick<Snapshot, "entities" | "players" | "room"> {
    const entities = new Map<number, Entity>();
    const avatars = new Map<number | undefined, number>();
    for (const [id, body] of byId(this.bodies)) {
      let entity = (body.entity ??= entityOf(id, body));
      const anchored = body.cells.number(ENTITY_CELL.anchorTime);
      if (anchored !== undefined) entity = extrapolated(entity, body.kind, time - anchored);
      if (body.cells.flag(ENTITY_CELL.isAvatar)) {
        avatars.set(entity.owner, id);
        if (entity.owner === this.viewer)
          entity = { ...entity, vx: velocity.x, vy: velocity.y, vz: velocity.z };
      }
      entities.set(id, entity);
    }
    const playerOf = (id: number, cells: Cells): Player => ({
      id,
      name: cells.text(PLAYER_CELL.name),
      avatar: avatars.get(id),
      connected: cells.flag(PLAYER_CELL.connected),
      isBot: cells.flag(PLAYER_CELL.isBot),
      fields: cells.fields,
    });
    const players = new Map(byId(this.players).map(([id, cells]) => [id, playerOf(id, cells)]));
    return { entities, players, room: this.room.fields };
  }
}
