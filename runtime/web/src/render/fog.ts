// Dims what the viewer and their allies can't see. It hides nothing: the server never sent what
// is there.

import { TURN, type Point } from "../client/geometry.js";
import type { Outline } from "../client/map.js";
import { named } from "../client/schema.js";
import { isTable, word } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import type { Camera, Pen } from "./camera.js";
import { sheet } from "./paint.js";
import { traceWall } from "./terrain.js";

/** Fog is drawn small and stretched, which is cheaper and softens its edges. */
const DENSITY = 0.5;
/** How much of the fog each eye lifts from the walls in its range. */
const WALL_LIGHT = 0.5;
const RIM_RAYS = 48;
/** Rays pass a corner on both sides, by this angle. */
const GRAZE = 1e-4;

/** A side of a wall that faces the eye, with the eye at the origin. */
interface Side {
  x1: number;
  y1: number;
  x2: number;
  y2: number;
}

function sidesFacing(eye: Point, { points }: Outline): Side[] {
  return points.flatMap((to, index) => {
    const from = points.at(index - 1) ?? to;
    const side = { x1: from.x - eye.x, y1: from.y - eye.y, x2: to.x - eye.x, y2: to.y - eye.y };
    return side.x1 * side.y2 < side.y1 * side.x2 ? side : [];
  });
}

function rayLength(dx: number, dy: number, sides: Side[], range: number): number {
  let nearest = range;
  for (const { x1, y1, x2, y2 } of sides) {
    const [left, right] = [dx * y1 - dy * x1, dy * x2 - dx * y2];
    if (left >= 0 && right >= 0) nearest = Math.min(nearest, (y1 * x2 - x1 * y2) / (left + right));
  }
  return nearest;
}

/** Adds to the path all that an eye sees. */
function traceSight(pen: Pen, eye: Point, walls: readonly Outline[], range: number): void {
  const near = walls.filter(
    ({ min, max, oneWay }) =>
      !oneWay &&
      min.z <= eye.z &&
      eye.z <= max.z &&
      Math.abs(eye.x - (min.x + max.x) / 2) < range + (max.x - min.x) / 2 &&
      Math.abs(eye.y - (min.y + max.y) / 2) < range + (max.y - min.y) / 2,
  );
  const angles = Array.from(
    { length: RIM_RAYS },
    (_, index) => ((index + 0.5) / RIM_RAYS - 0.5) * TURN,
  );
  const sides = near.flatMap((wall) => sidesFacing(eye, wall));
  for (const { x1, y1, x2, y2 } of sides) {
    for (const angle of [Math.atan2(y1, x1), Math.atan2(y2, x2)])
      angles.push(angle - GRAZE, angle + GRAZE);
  }
  for (const angle of Float64Array.from(angles).sort()) {
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
    const length = rayLength(dx, dy, sides, range);
    pen.lineTo(eye.x + dx * length, eye.y + dy * length);
  }
}

export class Fog {
  private readonly overlay = sheet(1, 1);
  /** Remembered, so that there is still fog for a viewer whose avatar has died. */
  private avatarKind = "";

  draw(pen: Pen, camera: Camera, scope: Scope): void {
    const { schema, map } = scope.scene;
    this.avatarKind = scope.me?.avatar?.entity.kind ?? this.avatarKind;
    const rule = scope.look.fog ?? named(schema.kinds, this.avatarKind)?.visible;
    if (!scope.me || !isTable(rule)) return;
    const allies = scope.players().filter((player) => scope.isAlly(player));
    const eyes: Point[] = allies.flatMap((ally) => ally.avatar?.entity ?? []);
    if (scope.scene.world.camera !== undefined || eyes.length === 0) eyes.push(camera);

    const { overlay } = this;
    overlay.canvas.width = Math.ceil(camera.width * DENSITY);
    overlay.canvas.height = Math.ceil(camera.height * DENSITY);
    overlay.fillStyle = word(rule.color) ?? (rule.sight ? "#05070fa0" : "#05070f70");
    overlay.fillRect(0, 0, overlay.canvas.width, overlay.canvas.height);
    overlay.globalCompositeOperation = "destination-out";
    camera.inWorld(overlay, DENSITY);
    const diagonal = Math.hypot(camera.width, camera.height) / camera.scale;
    const range = scope.number(rule.range, scope.me) ?? 2 * diagonal;
    for (const eye of eyes.filter((point) => camera.sees(point, range))) {
      const light = overlay.createRadialGradient(eye.x, eye.y, 0, eye.x, eye.y, Math.abs(range));
      light.addColorStop(0.85, "#000");
      light.addColorStop(1, "#0000");
      overlay.fillStyle = light;
      overlay.beginPath();
      traceSight(overlay, eye, rule.sight ? map.outlines : [], range);
      overlay.fill();
      // Sight ends at a wall's face, but the wall should be seen.
      overlay.beginPath();
      for (const wall of rule.sight ? map.outlines : []) traceWall(overlay, wall);
      overlay.globalAlpha = WALL_LIGHT;
      overlay.fill();
      overlay.globalAlpha = 1;
    }
    camera.onScreen(pen);
    pen.drawImage(
      overlay.canvas,
      0,
      0,
      overlay.canvas.width / DENSITY,
      overlay.canvas.height / DENSITY,
    );
  }
}
