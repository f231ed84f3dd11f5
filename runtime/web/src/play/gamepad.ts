// Gamepads, in the browser's standard layout. All that are connected act as one.

import { clamp } from "../client/geometry.js";

/** Right and up are positive, and it is no longer than 1. */
export interface Tilt {
  x: number;
  y: number;
}

export const CENTRED: Readonly<Tilt> = { x: 0, y: 0 };

// prettier-ignore
const BUTTONS = [
  "A", "B", "X", "Y", "LB", "RB", "LT", "RT", "View", "Menu", "LS", "RS",
  "up", "down", "left", "right",
] as const;
export type PadButton = (typeof BUTTONS)[number];

export interface Pad {
  left: Tilt;
  right: Tilt;
  /** Since the last poll. The left stick and the d-pad stand in for each other. */
  pressed: PadButton[];
  released: PadButton[];
}

/** A stick at rest is never quite in the middle, nor a pushed one quite at the rim. */
const [DEAD_ZONE, FULL_TILT] = [0.2, 0.85];
const NUDGE = 0.7;

export function tiltOf(x: number, y: number): Tilt {
  const length = Math.hypot(x, y);
  const part = clamp((length - DEAD_ZONE) / (FULL_TILT - DEAD_ZONE), 0, 1);
  return part === 0 ? CENTRED : { x: (x / length) * part, y: (y / length) * part };
}

export function isTilted({ x, y }: Tilt): boolean {
  return x !== 0 || y !== 0;
}

function stick(pads: Gamepad[], axis: number): Tilt {
  const tilts = pads.map(({ axes }) => tiltOf(axes[axis] ?? 0, -(axes[axis + 1] ?? 0)));
  return tilts.find(isTilted) ?? CENTRED;
}

/** It outlasts the lobby, so that the press that starts a match does nothing in it. */
let before: ReadonlySet<PadButton> = new Set();

export function pollGamepads(): Pad {
  // A browser may keep gamepads from a page that isn't https.
  const pads = "getGamepads" in navigator ? navigator.getGamepads().filter((pad) => !!pad) : [];
  const down = new Set(BUTTONS.filter((_, at) => pads.some((pad) => pad.buttons[at]?.pressed)));
  const axis = (more: PadButton, less: PadButton) =>
    Number(down.has(more)) - Number(down.has(less));
  const cross = tiltOf(axis("right", "left"), axis("up", "down"));
  const left = isTilted(cross) ? cross : stick(pads, 0);
  if (Math.abs(left.x) > NUDGE) down.add(left.x > 0 ? "right" : "left");
  else if (Math.abs(left.y) > NUDGE) down.add(left.y > 0 ? "up" : "down");
  const pressed = [...down].filter((button) => !before.has(button));
  const released = [...before].filter((button) => !down.has(button));
  before = down;
  return { left, right: stick(pads, 2), pressed, released };
}
