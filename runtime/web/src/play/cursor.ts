// The cursor, which only a mouse really has. A finger leaves it on a spot of the map, and a stick
// holds it out from the avatar.

import type { Point } from "../client/geometry.js";
import type { Camera } from "../render/camera.js";
import type { Devices } from "./devices.js";
import { isTilted, type Tilt } from "./gamepad.js";

interface Place {
  x: number;
  y: number;
}

/** How far a stick reaches, as a part of the screen's shorter side. */
const REACH = 0.45;
/** A stick can't be put on a target, so this many places along its line are tried. */
const TARGET_STEPS = 16;

export class Cursor {
  /** In CSS pixels. Undefined until the player has pointed somewhere. */
  place: Place | undefined;
  private spot: Point | undefined;
  private tilt: Tilt | undefined;
  private origin: Place = { x: 0, y: 0 };
  private avatar: number | undefined;

  constructor(
    private readonly devices: Devices,
    private readonly camera: Camera,
  ) {}

  /** It shows a place to go to, and not just a direction. */
  get isPlaced(): boolean {
    return this.devices.pointer !== undefined || this.spot !== undefined;
  }

  update(avatar: (Point & { id: number }) | undefined): void {
    const { camera } = this;
    const { pointer, sticks, device } = this.devices;
    const from = avatar ?? camera;
    if (avatar?.id !== this.avatar || device !== "touch") this.spot = undefined;
    this.avatar = avatar?.id;
    this.origin = { x: camera.screenX(from.x), y: camera.screenY(from.y) };
    if (pointer) {
      this.tilt = undefined;
      if (device === "touch") this.spot = camera.toWorld(pointer.x, pointer.y);
    } else if (isTilted(sticks.aim)) {
      [this.tilt, this.spot] = [sticks.aim, undefined];
    } else if (isTilted(sticks.move)) {
      const { x, y } = sticks.move;
      const half = 0.5 / Math.hypot(x, y);
      [this.tilt, this.spot] = [{ x: x * half, y: y * half }, undefined];
    }
    const { spot, tilt } = this;
    this.place =
      pointer ??
      (spot && { x: camera.screenX(spot.x), y: camera.screenY(spot.y) }) ??
      (tilt && this.along(tilt, 1));
  }

  /** Where to look for what the player points at, the likeliest first. */
  targetPlaces(): Place[] {
    const { place, tilt } = this;
    if (!place) return [];
    if (!tilt) return [place];
    const step = 1 / Math.hypot(tilt.x, tilt.y) / TARGET_STEPS;
    return [
      place,
      ...Array.from({ length: TARGET_STEPS }, (_, at) => this.along(tilt, (at + 1) * step)),
    ];
  }

  private along({ x, y }: Tilt, part: number): Place {
    const pixels = part * REACH * Math.min(this.camera.width, this.camera.height);
    return { x: this.origin.x + x * pixels, y: this.origin.y - y * pixels };
  }
}
