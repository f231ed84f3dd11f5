// A player's controls.

import { ORIGIN, type Point } from "./geometry.js";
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

export const IDLE: Readonly<Input> = { move: ORIGIN, yaw: 0, pitch: 0, roll: 0, fields: {} };
