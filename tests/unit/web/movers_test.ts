import assert from "node:assert/strict";
import { it } from "node:test";
import { distance, pointFrom } from "../../../runtime/web/src/client/geometry.js";
import {
  GameMap,
  moveClient,
  moveFly,
  moveSeek,
  moveWalk,
  type MapDescription,
  type Motion,
  type MoveParameters,
} from "../../../runtime/web/src/client/index.js";
import { vectors } from "./vectors.js";

interface State {
  position: number[];
  velocity: number[];
}
type Step = State & {
  ticks: number;
  move?: number[];
  point?: number[];
  yaw?: number;
  pitch?: number;
  roll?: number;
};
type Vector = State &
  Pick<MoveParameters, "speed" | "gravity" | "dt"> & {
    name: string;
    mover: keyof typeof MOVERS;
    map: string;
    half: number[];
    steps: Step[];
  };

const MOVERS = {
  walk: (motion, parameters, { move = [] }) => moveWalk(motion, parameters, pointFrom(move)),
  fly: (motion, parameters, { move = [], yaw = 0, pitch = 0, roll = 0 }) =>
    moveFly(motion, parameters, pointFrom(move), { yaw, pitch, roll }),
  seek: (motion, parameters, { point = [] }) => moveSeek(motion, parameters, pointFrom(point)),
  client: (motion, parameters, { move = [], point }) =>
    moveClient(motion, parameters, pointFrom(move), point && pointFrom(point)),
} satisfies Record<string, (motion: Motion, parameters: MoveParameters, step: Step) => Motion>;

const golden = vectors("movers") as { maps: Record<string, MapDescription>; vectors: Vector[] };

it("has vectors for every mover", () => {
  assert.deepEqual(new Set(golden.vectors.map(({ mover }) => mover)), new Set(Object.keys(MOVERS)));
});

for (const vector of golden.vectors) {
  it(`${vector.mover}: ${vector.name}`, () => {
    const parameters = {
      ...vector,
      map: new GameMap(golden.maps[vector.map]),
      half: pointFrom(vector.half),
    };
    let motion = { position: pointFrom(vector.position), velocity: pointFrom(vector.velocity) };
    for (const [index, step] of vector.steps.entries()) {
      for (let tick = 0; tick < step.ticks; tick++)
        motion = MOVERS[vector.mover](motion, parameters, step);
      for (const part of ["position", "velocity"] as const) {
        assert(
          distance(motion[part], pointFrom(step[part])) <= 1e-6,
          `step ${index}: ${part} is ${JSON.stringify(motion[part])}`,
        );
      }
    }
  });
}
