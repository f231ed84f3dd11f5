// A player's controls for one tick, and their compact form.

import { encode } from "@msgpack/msgpack";
import { BitWriter, STEPS_PER_RADIAN, STEPS_PER_UNIT, wrap } from "./bits.js";
import { AXES, ORIGIN, type Point } from "./geometry.js";
import type { Facing } from "./movers.js";
import type { Fields } from "./schema.js";

export interface Input extends Facing {
  /** In world axes for a walker; forward, left and up for a flyer. Its length counts up to 1. */
  move: Point;
  /** The mode's own input fields. */
  fields: Fields;
  /** Where a `client` mover is. Without it, the library walks the avatar by `move`. */
  position?: Point;
}

/** An input as it travels. An absent angle stays as it was. */
export type SentInput = Partial<Input> & { viewTick?: number };

export interface Ack {
  /** The last snapshot applied. */
  serial: number;
  /** Bit i is set unless the snapshot i + 1 before that was applied. */
  missed: number;
}

export const IDLE: Readonly<Input> = { move: ORIGIN, yaw: 0, pitch: 0, roll: 0, fields: {} };
export const MOST_INPUTS_IN_A_MESSAGE = 32;

const ANGLES = ["yaw", "pitch", "roll"] as const;
const STEPS_PER_TICK = 256;

/** Halves go away from zero, as in C. What isn't finite counts as 0. */
function steps(value: number, perUnit: number): number {
  return Number.isFinite(value) ? Math.sign(value) * Math.round(Math.abs(value) * perUnit) + 0 : 0;
}

export function roundedPoint({ x, y, z }: Point): Point {
  const round = (value: number) => steps(value, STEPS_PER_UNIT) / STEPS_PER_UNIT;
  return { x: round(x), y: round(y), z: round(z) };
}

/** As the server will read it, which is what to predict with. */
export function rounded({ move, yaw, pitch, roll, fields, position }: Input): Input {
  const round = (angle: number) => wrap(steps(angle, STEPS_PER_RADIAN)) / STEPS_PER_RADIAN;
  return {
    move: roundedPoint(move),
    yaw: round(yaw),
    pitch: round(pitch),
    roll: round(roll),
    fields,
    position: position && roundedPoint(position),
  };
}

function packedFields(fields: Fields = {}): Uint8Array {
  return Object.values(fields).some((value) => value !== undefined)
    ? encode(fields, { ignoreUndefined: true })
    : new Uint8Array();
}

/** `inputs` are numbered on from `seq`. */
export function encodeInputs(
  epoch: number,
  ack: Ack | undefined,
  seq: number,
  inputs: readonly SentInput[],
): Uint8Array {
  const writer = new BitWriter();
  writer.bits(epoch, 16);
  writer.flag(ack !== undefined);
  if (ack) {
    writer.bits(ack.serial, 16);
    writer.number(ack.missed);
  }
  writer.number(inputs.length);
  if (inputs.length > 0) writer.number(seq);

  const last = new Map<string, number>();
  const change = (
    name: string,
    value: number | undefined,
    perUnit: number,
    fold: (steps: number) => number = Number,
  ) => {
    if (value === undefined) return;
    writer.signed(fold(steps(value, perUnit) - (last.get(name) ?? 0)));
    last.set(name, steps(value, perUnit));
  };
  let lastFields = "";
  for (const input of inputs) {
    for (const part of [...ANGLES, "position", "viewTick"] as const)
      writer.flag(input[part] !== undefined);
    for (const axis of AXES) change(`move ${axis}`, input.move?.[axis] ?? 0, STEPS_PER_UNIT);
    for (const angle of ANGLES) change(angle, input[angle], STEPS_PER_RADIAN, wrap);
    for (const axis of AXES) change(axis, input.position?.[axis], STEPS_PER_UNIT);
    change("view", input.viewTick, STEPS_PER_TICK);
    const fields = packedFields(input.fields);
    writer.flag(fields.join() !== lastFields);
    if (fields.join() !== lastFields) writer.blob(fields);
    lastFields = fields.join();
  }
  return writer.finish();
}
