// The whole map, small, in the lower right corner.

import { TURN } from "../client/geometry.js";
import type { Rectangle } from "./camera.js";
import type { Frame } from "./figures.js";
import { circle } from "./paint.js";
import type { Sprite } from "./sprite.js";
import { outline, traceWall, type Terrain } from "./terrain.js";

const LARGEST_PIXELS = 176;
const MARGIN = 16;
/** A map that is this many screens across gets one unasked. */
const LARGE_MAP = 1.6;

function wanted({ camera, scope }: Frame, { left, right, bottom, top }: Rectangle): boolean {
  const screens =
    Math.max((right - left) / camera.width, (top - bottom) / camera.height) * camera.scale;
  return scope.look.minimap !== false && screens > (scope.look.minimap ? 1 : LARGE_MAP);
}

function drawMarks(
  { pen, scope }: Frame,
  sprites: Sprite[],
  extent: Rectangle,
  pixel: number,
): void {
  for (const sprite of sprites) {
    if (sprite.look.minimap === false || sprite.kind?.mover === "ballistic") continue;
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

export function drawMinimap(frame: Frame, terrain: Terrain, sprites: Sprite[]): void {
  const { pen, camera } = frame;
  const { extent, relief } = terrain;
  if (!extent || !wanted(frame, extent)) return;
  const [across, up] = [extent.right - extent.left, extent.top - extent.bottom];
  const scale =
    Math.min(LARGEST_PIXELS, camera.width / 5, camera.height / 4) / Math.max(across, up);
  const [x, y] = [camera.width - MARGIN - across * scale, camera.height - MARGIN];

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
