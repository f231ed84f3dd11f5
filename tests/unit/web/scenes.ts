import {
  worldOfPlain,
  type PlainSnapshot,
  type Schema,
  type Snapshot,
} from "../../../runtime/web/src/client/index.js";

export const RATE = 20;

/** A snapshot of a room that has run at RATE from its start. */
export function snapshotOf(
  schema: Schema,
  plain: Partial<PlainSnapshot>,
  rest: Partial<Snapshot> = {},
): Snapshot {
  const { tick = 0 } = plain;
  const world = worldOfPlain(
    { tick, time: tick / RATE, entities: [], players: [], ...plain },
    schema,
  );
  return { ...world, input: 0, inputAge: 0, inputsQueued: 0, ...rest };
}
