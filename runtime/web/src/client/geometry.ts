// Space is 3D with z up. Angles are radians, with yaw 0 along +x and counter-clockwise.

export interface Point {
  x: number;
  y: number;
  z: number;
}

export const TURN = 2 * Math.PI;

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}

export function mix(from: number, to: number, part: number): number {
  return from + (to - from) * part;
}

/** The same direction, between -pi and pi. */
export function wrapAngle(angle: number): number {
  return angle - TURN * Math.round(angle / TURN);
}

export function mixAngles(from: number, to: number, part: number): number {
  return wrapAngle(from + wrapAngle(to - from) * part);
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

export function flatDistance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export function bearing(from: Point, to: Point): number {
  return Math.atan2(to.y - from.y, to.x - from.x);
}

/** How much of a gap is closed in `seconds`, by something that halves it every `halfLife`. */
export function easing(seconds: number, halfLife: number): number {
  return 1 - 0.5 ** (seconds / halfLife);
}

export const AXES = ["x", "y", "z"] as const;
export type Axis = (typeof AXES)[number];

export const ORIGIN: Readonly<Point> = { x: 0, y: 0, z: 0 };

export function pointFrom([x = 0, y = 0, z = 0]: readonly number[]): Point {
  return { x, y, z };
}

export function lengthOf({ x, y, z }: Point): number {
  return Math.sqrt(x * x + y * y + z * z);
}

export function scaled({ x, y, z }: Point, factor: number): Point {
  return { x: x * factor, y: y * factor, z: z * factor };
}

/** `from + step * times`. */
export function along(from: Point, step: Point, times = 1): Point {
  return { x: from.x + step.x * times, y: from.y + step.y * times, z: from.z + step.z * times };
}

export function mixPoints(from: Point, to: Point, part: number): Point {
  return { x: mix(from.x, to.x, part), y: mix(from.y, to.y, part), z: mix(from.z, to.z, part) };
}
