// Which frame of a sheet shows when, and where in the image it is.

import type { Clip, SpriteSheet } from "../client/assets.js";

/** x, y, width and height, in an image's pixels. */
export type Area = readonly [number, number, number, number];

export function clipOf({ clips }: SpriteSheet, name: string | undefined): Clip | undefined {
  return name !== undefined && clips && Object.hasOwn(clips, name) ? clips[name] : undefined;
}

export function lengthOf(seconds: readonly number[]): number {
  return seconds.reduce((sum, each) => sum + each, 0);
}

/** The step that shows at that age, from 0. What doesn't loop stays at its last. */
export function stepAt(seconds: readonly number[], age: number, loop: boolean): number {
  let left = loop ? age % lengthOf(seconds) : age;
  const step = seconds.findIndex((each) => (left -= each) < 0);
  return step < 0 ? seconds.length - 1 : step;
}

/** With no clip, it is the first. */
export function frameAt(clip: Clip | undefined, age: number, loop = clip?.loop): number {
  return clip?.frames[stepAt(clip.seconds, age, loop ?? true)] ?? 1;
}

/** Where a frame's pixels are in the image, and where they go in the frame. */
export function placeOf(
  sheet: SpriteSheet,
  frame: number,
): { area: Area; left: number; top: number } {
  const listed = sheet.frames?.[frame - 1];
  if (listed) {
    const [x, y, width, height, left, top] = listed;
    return { area: [x, y, width, height], left, top };
  }
  const [width, height] = sheet.frame;
  const columns = Math.max(1, Math.floor((sheet.size[0] + 0.5) / width));
  const [column, row] = [(frame - 1) % columns, Math.floor((frame - 1) / columns)];
  return { area: [column * width, row * height, width, height], left: 0, top: 0 };
}
