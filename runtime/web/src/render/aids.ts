// What helps a player aim: a mark on the target, a shell's arc and a charge meter.

import { TURN, type Point } from "../client/geometry.js";
import type { Datum } from "../hints/datum.js";
import { table } from "../hints/looks.js";
import { liftOf, type Figure, type Frame } from "./figures.js";
import { circle } from "./paint.js";

const ARC_STEP_SECONDS = 0.05;
const ARC_STEPS = 400;

export function drawTarget({ pen }: Frame, { x, y, radius }: Figure): void {
  pen.strokeStyle = "#ffffffd0";
  pen.lineWidth = 1.5;
  for (let quarter = 0; quarter < 4; quarter++) {
    pen.beginPath();
    pen.arc(x, y, radius * 1.5 + 6, ((quarter + 0.25) * TURN) / 4, ((quarter + 0.75) * TURN) / 4);
    pen.stroke();
  }
}

export function drawCharge({ pen, camera }: Frame, at: Point, charge: number): void {
  pen.beginPath();
  pen.arc(camera.screenX(at.x), camera.screenY(at.y), 18, -TURN / 4, (charge - 0.25) * TURN);
  pen.strokeStyle = charge < 1 ? "#ffd166" : "#ff6464";
  pen.lineWidth = 4;
  pen.stroke();
}

export function drawArc(frame: Frame, hint: unknown, subject: Datum): void {
  const { pen, camera, scope } = frame;
  const avatar = scope.me?.avatar?.entity;
  if (!avatar) return;
  const arc = table(hint);
  const speed = scope.number(arc.speed, subject) ?? 0;
  const pitch = scope.number(arc.pitch, subject) ?? TURN / 8;
  const gravity = scope.number(arc.gravity, subject) ?? 0;
  const start = avatar.z + (scope.number(arc.height, subject) ?? 0);

  const point = { x: avatar.x, y: avatar.y, z: start };
  pen.fillStyle = pen.strokeStyle = "#ffffffc0";
  for (let step = 1; step < ARC_STEPS; step++) {
    const time = step * ARC_STEP_SECONDS;
    point.x = avatar.x + Math.cos(avatar.yaw) * Math.cos(pitch) * speed * time;
    point.y = avatar.y + Math.sin(avatar.yaw) * Math.cos(pitch) * speed * time;
    point.z = start + Math.sin(pitch) * speed * time - 0.5 * gravity * time * time;
    if (point.z < scope.scene.map.height(point.x, point.y)) break;
    if (step % 2 === 0)
      pen.fillRect(
        camera.screenX(point.x) - 1.5,
        camera.screenY(point.y) - liftOf(frame, point) - 1.5,
        3,
        3,
      );
  }
  circle(pen, camera.screenX(point.x), camera.screenY(point.y), 9);
  pen.lineWidth = 2;
  pen.stroke();
}
