// Prediction, interpolation and pacing, on a made-up clock.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { BitReader, BitWriter } from "../../../runtime/web/src/client/bits.js";
import {
  GameMap,
  type Entity,
  type Input,
  type Kind,
  type Schema,
} from "../../../runtime/web/src/client/index.js";
import { IDLE } from "../../../runtime/web/src/client/input.js";
import { Match } from "../../../runtime/web/src/client/match.js";
import { Predictor } from "../../../runtime/web/src/client/predictor.js";
import { Timeline } from "../../../runtime/web/src/client/timeline.js";
import { RATE, snapshotOf } from "./scenes.js";

const WALKER: Kind = { name: "walker", mover: "walk" };
const SHELL: Kind = { name: "shell", mover: "ballistic", gravity: 10 };
const SCHEMA: Schema = { mode: "test", kinds: [SHELL, WALKER] };
const EAST: Input = { ...IDLE, move: { x: 1, y: 0, z: 0 } };

function near(actual: number | undefined, expected: number, tolerance = 1e-9): void {
  assert(
    Math.abs((actual ?? NaN) - expected) <= tolerance,
    `${String(actual)} should be ${expected}`,
  );
}

describe("prediction", () => {
  /** The avatar walks one unit a tick. */
  function rig(kind: Kind, map = new GameMap()) {
    const predictor = new Predictor(1 / RATE);
    const hear = (input: number, avatar: Partial<Entity>, inputAge = 0) => {
      const snapshot = snapshotOf(
        SCHEMA,
        { entities: [{ id: 1, kind: kind.name, speed: RATE, ...avatar }] },
        { input, inputAge },
      );
      predictor.reconcile(snapshot, snapshot.entities.get(1), kind, map);
    };
    hear(0, {});
    return { predictor, hear, x: () => predictor.view(1, IDLE)?.x };
  }

  it("runs ahead of a late server and into a wall, and is never corrected", () => {
    const { predictor, hear, x } = rig(
      WALKER,
      new GameMap({ walls: [{ min: [10.5, -1], max: [11, 1] }] }),
    );
    for (let seq = 1; seq <= 20; seq++) {
      predictor.step(seq, 0, EAST);
      if (seq > 4) hear(seq - 4, { x: Math.min(seq - 4, 10) });
      near(x(), Math.min(seq, 10));
    }
    assert.equal(predictor.corrections, 0);
  });

  it("counts the ticks of an input that is held", () => {
    const { predictor, hear, x } = rig(WALKER);
    for (let age = 0; age < 9; age++) predictor.step(1, age, EAST);
    hear(1, { x: 6 }, 5);
    near(x(), 9);
    assert.equal(predictor.corrections, 0);
  });

  it("eases into a correction, but jumps with a teleport", () => {
    const { predictor, hear, x } = rig(WALKER);
    for (const seq of [1, 2, 3]) predictor.step(seq, 0, EAST);
    hear(1, { x: -1 });
    near(x(), 3);
    predictor.fade(0.06);
    near(x(), 2);
    hear(2, { x: 50, teleports: 1 });
    near(x(), 51);
  });

  it("starts a refused client mover again once, not for every report on its way", () => {
    const { predictor, hear } = rig({ name: "walker", mover: "client" });
    for (const seq of [1, 2, 3]) near(predictor.step(seq, 0, EAST).position?.x, seq);
    hear(1, { x: -30 });
    near(predictor.step(4, 0, EAST).position?.x, -29);
    for (const seq of [2, 3]) hear(seq, { x: -30 });
    hear(4, { x: -29 });
    near(predictor.step(5, 0, EAST).position?.x, -28);
    assert.equal(predictor.corrections, 1);
  });
});

describe("interpolation", () => {
  /** Frames at 100 Hz over four seconds of snapshots, of which every third is a tick late. */
  function* watch(
    entityAt: (tick: number) => Partial<Entity> & { kind: string },
    isFresh = (tick: number) => tick >= 0,
  ) {
    const timeline = new Timeline(SCHEMA, RATE);
    for (let frame = 0, tick = 0, known = 0; frame < 400; frame++) {
      for (; (tick + Number(tick % 3 === 2)) / RATE <= frame / 100; tick++) {
        if (isFresh(tick)) known = tick;
        const fresh = isFresh(tick) ? undefined : new Set<number>();
        timeline.add(
          snapshotOf(SCHEMA, { tick, entities: [{ id: 1, ...entityAt(known) }] }, { fresh }),
          frame / 100,
        );
      }
      timeline.advance(frame / 100, 0.01);
      const world = timeline.view();
      const entity = world?.entities.get(1);
      if (world && entity && frame >= 100)
        yield { ...entity, tick: world.tick, behind: (frame / 100) * RATE - world.tick };
    }
  }

  it("draws a steady motion steadily and a little late, though snapshots come unevenly", () => {
    const frames = [...watch((tick) => ({ kind: "walker", x: tick }))];
    assert.equal(frames.length, 300);
    for (const [index, { x, tick, behind }] of frames.entries()) {
      near(x, tick);
      near(behind, 3, 1);
      if (index > 0) near(x - (frames[index - 1]?.x ?? 0), RATE / 100, 0.021);
    }
  });

  it("doesn't stop an entity that a partial snapshot left out", () => {
    for (const { x, tick } of watch(
      (at) => ({ kind: "walker", x: at }),
      (at) => at % 2 === 0,
    ))
      near(x, tick);
  });

  it("trails less on a slow line, so that the server can still rewind a shot", () => {
    const timeline = new Timeline(SCHEMA, RATE, 0.25);
    near(timeline.delay, 0.085);
    timeline.inputDelay = 0.24;
    near(timeline.delay, 0.06);
  });

  it("doesn't jump when a late snapshot proves a guess wrong", () => {
    const timeline = new Timeline(SCHEMA, RATE);
    const add = (tick: number, x: number, now: number) =>
      timeline.add(snapshotOf(SCHEMA, { tick, entities: [{ id: 1, kind: "walker", x }] }), now);
    const x = () => timeline.view()?.entities.get(1)?.x ?? NaN;
    for (const tick of [0, 1, 2]) add(tick, tick, tick / RATE);
    timeline.advance(0.25, 0.25);
    const guess = x();
    assert(guess > 2.5);
    add(3, 2, 0.25);
    near(x(), guess);
    timeline.advance(0.9, 0.65);
    near(x(), 2, 0.01);
  });

  it("draws a shell on its arc", () => {
    const arc = (seconds: number) => ({
      kind: "shell",
      z: 30 * seconds - 5 * seconds ** 2,
      vz: 30 - 10 * seconds,
    });
    for (const { z, tick } of watch((at) => arc(at / RATE))) near(z, arc(tick / RATE).z);
  });

  it("never draws an entity on its way through a teleport", () => {
    const frames = [
      ...watch((tick) => ({
        kind: "walker",
        x: tick < 40 ? 0 : 99,
        teleports: Number(tick >= 40),
      })),
    ];
    assert.deepEqual(new Set(frames.map(({ x }) => x)), new Set([0, 99]));
  });
});

describe("pacing", () => {
  /** A compact snapshot of an empty room. */
  function emptySnapshot(tick: number, inputAge: number, inputsQueued: number): Uint8Array {
    const writer = new BitWriter();
    writer.bits(1, 16);
    writer.bits(tick, 16);
    for (const number of [tick, tick, inputAge, inputsQueued]) writer.number(number);
    writer.bits(0, 32);
    return writer.finish();
  }

  function inputsIn(message: unknown): number {
    const reader = new BitReader(message as Uint8Array);
    reader.bits(16 + 1 + 16);
    reader.number();
    return reader.number();
  }

  /** Runs a minute against a server whose clock is off by `drift`. Returns its queue at each tick. */
  function run(schema: Schema, drift: number): { queues: number[]; sent: number } {
    let [time, queued, sent, tick] = [0, 0, 0, 0];
    const queues = [];
    const send = (_name: unknown, message: unknown) => {
      queued += inputsIn(message);
      sent += inputsIn(message);
    };
    const match = new Match({ room: "r", epoch: 1, tick: 0, time: 0, tick_rate: RATE, schema }, 1, {
      send,
      now: () => time,
      roundTrip: () => 0,
    });
    for (; time < 60; time += 0.005) {
      match.update();
      if (time * RATE * drift < tick) continue;
      queues.push(queued);
      const starved = queued === 0;
      if (!starved) queued--;
      match.receive(emptySnapshot(++tick, Number(starved), queued));
    }
    return { queues, sent };
  }

  it("keeps the server's queue short and never dry, when clocks differ by 2%", () => {
    for (const drift of [0.98, 1, 1.02]) {
      const settled = run(SCHEMA, drift).queues.slice(10 * RATE);
      assert(
        Math.min(...settled) >= 1 && Math.max(...settled) <= 4,
        `at ${drift}: ${[...new Set(settled)].join()}`,
      );
    }
  });

  it("sends an unchanged input once, in a mode that asks for that", () => {
    assert.equal(run({ ...SCHEMA, input: "on_change" }, 1).sent, 1);
  });
});
