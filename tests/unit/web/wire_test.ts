import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { BitReader, BitWriter } from "../../../runtime/web/src/client/bits.js";
import {
  worldOfPlain,
  type Fields,
  type PlainSnapshot,
  type World,
} from "../../../runtime/web/src/client/index.js";
import { encodeInputs, type Ack } from "../../../runtime/web/src/client/input.js";
import type { Joined } from "../../../runtime/web/src/client/messages.js";
import { Replica } from "../../../runtime/web/src/client/replica.js";
import { vectors } from "./vectors.js";

type GoldenInput = Partial<
  Record<
    "move_x" | "move_y" | "move_z" | "yaw" | "pitch" | "roll" | "x" | "y" | "z" | "view_tick",
    number
  >
> & { seq: number; fields?: Fields };
type GoldenWorld = PlainSnapshot & { input: number; input_age: number; inputs_queued: number };

const snapshots = vectors("snapshots") as {
  player: number;
  joined: Joined;
  vectors: { about: string; message: string; partial: boolean; ack: Ack; world: GoldenWorld }[];
};
const inputs = vectors("inputs") as {
  vectors: { epoch: number; ack: Ack | null; inputs: GoldenInput[]; message: string }[];
};

/** The bin of a message `[1, bin]` or `[2, bin]`, whose length takes one byte or two. */
function payload(hex: string): Uint8Array {
  const message = Buffer.from(hex, "hex");
  return Uint8Array.from(message.subarray(message[2] === 0xc4 ? 4 : 5));
}

/** With the last bits of its numbers off, which C and JavaScript may round differently. */
function comparable({ tick, time, camera, entities, players, room }: World): unknown {
  const world = {
    tick,
    time,
    camera,
    room,
    entities: [...entities.values()],
    players: [...players.values()],
  };
  return JSON.parse(
    JSON.stringify(world, (_key, value: unknown) =>
      typeof value === "number" ? Number(value.toFixed(9)) : value,
    ),
  );
}

describe("compact snapshots", () => {
  const start = () => new Replica(snapshots.joined, snapshots.player);
  const messages = snapshots.vectors.map(({ message }) => payload(message));
  const [first = new Uint8Array()] = messages;

  it("give the golden worlds and acknowledgements", () => {
    const replica = start();
    for (const { about, message, partial, ack, world } of snapshots.vectors) {
      const snapshot = replica.apply(payload(message));
      assert(snapshot, about);
      assert.deepEqual(
        comparable(snapshot),
        comparable(worldOfPlain(world, snapshots.joined.schema)),
      );
      assert.deepEqual(
        [snapshot.input, snapshot.inputAge, snapshot.inputsQueued],
        [world.input, world.input_age, world.inputs_queued],
      );
      assert.equal(snapshot.fresh !== undefined, partial, about);
      assert.deepEqual(replica.ack, ack, about);
    }
  });

  it("leave earlier worlds as they were", () => {
    const replica = start();
    const worlds = messages.flatMap((message) => replica.apply(message) ?? []);
    const expected = snapshots.vectors.map(({ world }) =>
      worldOfPlain(world, snapshots.joined.schema),
    );
    assert.deepEqual(worlds.map(comparable), expected.map(comparable));
  });

  it("are dropped when late, or of another epoch", () => {
    const replica = start();
    assert(replica.apply(first));
    assert.equal(replica.apply(first), undefined);
    assert.equal(new Replica({ ...snapshots.joined, epoch: 5 }, 1).apply(first), undefined);
  });

  it("throw when cut short at any byte", () => {
    for (let size = 0; size < first.length; size++)
      assert.throws(() => start().apply(first.subarray(0, size)), RangeError);
  });
});

it("compact inputs are the golden bytes", () => {
  for (const { epoch, ack, inputs: golden, message } of inputs.vectors) {
    const sent = golden.map(
      ({ move_x = 0, move_y = 0, move_z = 0, x, y = 0, z = 0, view_tick, ...rest }) => ({
        ...rest,
        move: { x: move_x, y: move_y, z: move_z },
        position: x === undefined ? undefined : { x, y, z },
        viewTick: view_tick,
      }),
    );
    assert.deepEqual(
      encodeInputs(epoch, ack ?? undefined, golden[0]?.seq ?? 0, sent),
      payload(message),
    );
  }
});

it("numbers of every length come back as they were written", () => {
  const numbers = Array.from({ length: 52 }, (_, bits) => [
    2 ** bits - 1,
    2 ** bits,
    -(2 ** bits),
  ]).flat();
  const writer = new BitWriter();
  for (const number of numbers) writer.signed(number);
  const reader = new BitReader(writer.finish());
  assert.deepEqual(
    numbers.map(() => reader.signed()),
    numbers,
  );
});
