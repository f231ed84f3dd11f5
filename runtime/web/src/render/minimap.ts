// The whole map, small.

import { TURN } from "../client/geometry.js";
import type { Camera, Rectangle } from "./camera.js";
import type { Frame } from "./figures.js";
import { circle } from "./paint.js";
import type { Sprite } from "./sprite.js";
import { outline, traceWall, type Terrain } from "./terrain.js";

const LARGEST_PIXELS = 176;
const MARGIN = 16;
/** A map that is this many screens across gets one unasked. */
const LARGE_MAP = 1.6;

export function hasMinimap(
  { camera, scope }: Pick<Frame, "camera" | "scope">,
  { left, right, bottom, top }: Rectangle,
): boolean {
  const { view } = camera;
  if (view.left <= left && view.right >= right && view.bottom <= bottom && view.top >= top)
    return false;
  const screens =
    Math.max((right - left) / camera.width, (top - bottom) / camera.height) * camera.scale;
  return Boolean(scope.look.minimap ?? screens > LARGE_MAP);
}

/** In CSS pixels. */
interface Place {
  x: number;
  y: number;
  width: number;
}

function lowerRight(camera: Camera, aspect: number): Place {
  const width = Math.min(LARGEST_PIXELS, camera.width / 5, camera.height / 4) * Math.min(aspect, 1);
  return { x: camera.width - MARGIN - width, y: camera.height - MARGIN - width / aspect, width };
}

function drawMarks(
  { pen, scope }: Frame,
  sprites: Sprite[],
  extent: Rectangle,
  pixel: number,
): void {
  for (const sprite of sprites) {
    if (sprite.look.minimap === false || sprite.kind?.mover === "ballistic") continue;
    if (sprite.shape === "none" && !sprite.picture && sprite.look.minimap !== true) continue;
    pen.fillStyle = pen.strokeStyle = sprite.color;
    if (sprite.flat) {
      circle(pen, sprite.x, sprite.y, sprite.radius);
      pen.stroke();
      const outside = scope.color(sprite.look.outside, sprite.subject);
      if (!outside) continue;
      outline(pen, extent);
      pen.fillStyle = outside;
      pen.fill("evenodd");
    } else {
      const half = Math.max(sprite.radius, pixel * (sprite.played ? 2 : 1.1));
      pen.fillRect(sprite.x - half, sprite.y - half, 2 * half, 2 * half);
    }
  }
  const me = scope.me?.avatar?.entity;
  if (!me) return;
  pen.beginPath();
  pen.moveTo(me.x + Math.cos(me.yaw) * 7 * pixel, me.y + Math.sin(me.yaw) * 7 * pixel);
  pen.arc(me.x, me.y, 3.5 * pixel, me.yaw + TURN / 6, me.yaw - TURN / 6);
  pen.fillStyle = "#fff";
  pen.fill();
}

function paint(
  frame: Frame,
  terrain: Terrain,
  extent: Rectangle,
  sprites: Sprite[],
  place: Place,
): void {
  const { pen, camera } = frame;
  const { relief } = terrain;
  const [across, up] = [extent.right - extent.left, extent.top - extent.bottom];
  const scale = place.width / across;
  const [x, y] = [place.x, place.y + up * scale];

  pen.save();
  pen.beginPath();
  pen.roundRect(x, y - up * scale, across * scale, up * scale, 10);
  pen.strokeStyle = "#ffffff38";
  pen.lineWidth = 3;
  pen.stroke();
  pen.fillStyle = terrain.ground;
  pen.fill();
  pen.clip();
  pen.transform(scale, 0, 0, -scale, x - extent.left * scale, y + extent.bottom * scale);
  if (relief) {
    const { left, right, bottom, top } = relief.area;
    pen.drawImage(relief.picture, left, bottom, right - left, top - bottom);
  }
  pen.beginPath();
  for (const wall of terrain.map.outlines) traceWall(pen, wall);
  pen.fillStyle = terrain.wall;
  pen.fill();
  pen.lineWidth = 1 / scale;
  drawMarks(frame, sprites, extent, 1 / scale);
  pen.beginPath();
  outline(pen, camera.view);
  pen.strokeStyle = "#ffffff70";
  pen.stroke();
  pen.restore();
}

export class Minimap {
  /** Where a page's layout has room for it. Without that, it takes the lower right corner. */
  place: Place | undefined;
  /** Its width over its height, while there is one. */
  aspect: number | undefined;

  draw(frame: Frame, terrain: Terrain, sprites: Sprite[]): void {
    const { extent } = terrain;
    this.aspect = undefined;
    if (!extent || !hasMinimap(frame, extent)) return;
    this.aspect = (extent.right - extent.left) / (extent.top - extent.bottom);
    paint(frame, terrain, extent, sprites, this.place ?? lowerRight(frame.camera, this.aspect));
  }
}
