import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import {
  worldOfPlain,
  type PlainSnapshot,
  type World,
} from "../../../runtime/web/src/client/index.js";
import { core } from "../../../runtime/web/src/client/core.js";
import { Match } from "../../../runtime/web/src/client/match.js";
import type { Joined } from "../../../runtime/web/src/client/messages.js";
import { pack } from "../../../runtime/web/src/client/packing.js";
import { vectors } from "./vectors.js";

type GoldenWorld = PlainSnapshot & { input: number; input_age: number; inputs_queued: number };

const snapshots = vectors("snapshots") as {
  player: number;
  joined: Joined;
  vectors: { about: string; message: string; partial: boolean; world: GoldenWorld }[];
};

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

function start(joined = snapshots.joined): Match {
  const ignore = () => undefined;
  const line = { ordered: true, send: ignore, emitted: ignore, now: () => 0, roundTrip: () => 0 };
  const match = new Match(joined, snapshots.player, line);
  assert.equal(match.receive("joined", joined, pack(["joined", joined])), "message");
  return match;
}

const give = (match: Match, message: Uint8Array) => match.receive(1, undefined, message);

describe("compact snapshots", () => {
  const messages = snapshots.vectors.map(({ message }) => Buffer.from(message, "hex"));
  const [first = Buffer.of()] = messages;

  it("give the golden worlds, which later ones leave as they were", () => {
    const match = start();
    const worlds = messages.map((message) => give(match, message) === "snapshot" && match.latest);
    match.end();
    for (const [index, { about, partial, world }] of snapshots.vectors.entries()) {
      const snapshot = worlds[index];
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
    }
  });

  it("are dropped when late, or of another epoch", () => {
    const match = start();
    assert.deepEqual([give(match, first), give(match, first)], ["snapshot", "spent"]);
    assert.equal(give(start({ ...snapshots.joined, epoch: 5 }), first), "spent");
  });

  it("are found damaged when cut short at any byte", () => {
    const bits = first.subarray(first[2] === 0xc4 ? 4 : 5);
    for (let size = 0; size < bits.length; size++) {
      const match = start();
      assert.equal(give(match, pack([1, bits.subarray(0, size)])), "damaged");
      assert.match(match.failure().message, /snapshot/);
      match.end();
    }
  });

  it("leave nothing in the core's memory once their match has ended", () => {
    const play = () => {
      const match = start();
      for (const message of messages) give(match, message);
      match.view();
      match.end();
    };
    play();
    const { byteLength } = core().memory.buffer;
    for (let round = 0; round < 300; round++) play();
    assert.equal(core().memory.buffer.byteLength, byteLength);
  });
});

it("the core is at most 200 KB gzipped", () => {
  const { length } = gzipSync(
    readFileSync(process.env.MOONTICK_CORE ?? "build/moontick-core.wasm"),
  );
  assert(length <= 200_000, `it is ${length} bytes`);
});
