// Draws sprites: their shadows, trails, bodies and rings. Height shows in two ways. Over ground a
// thing rises up the screen, away from its shadow; in open space it grows as it nears the camera.

import { clamp, flatDistance, TURN, type Point } from "../client/geometry.js";
import { table } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import type { Camera, Pen } from "./camera.js";
import { circle, FONT, glow, INK } from "./paint.js";
import { shapeOf, type Shape } from "./shapes.js";
import type { Sprite } from "./sprite.js";

export interface Frame {
  pen: Pen;
  camera: Camera;
  scope: Scope;
}

/** Where a sprite is on the screen. */
export interface Figure {
  sprite: Sprite;
  x: number;
  y: number;
  radius: number;
  /** Pixels above its shadow. */
  lift: number;
}

interface Footprint extends Point {
  time: number;
}

/** How far up the screen a thing moves for each unit that it is above the ground. */
const RISE = 0.45;
const SMALLEST_PIXELS = 2.5;
const FOOTPRINT_SECONDS = 0.03;
const ICON_FONT_PIXELS = 32;

export function liftOf({ scope, camera }: Frame, point: Point, resting = 0): number {
  const { map } = scope.scene;
  return map.heights
    ? Math.max(0, point.z - resting - map.height(point.x, point.y)) * RISE * camera.scale
    : 0;
}

/** Gravity pulls down the screen. */
export function isSideOn(scope: Scope): boolean {
  return scope.scene.schema.up === "y";
}

export function isOpenSpace(scope: Scope): boolean {
  const { map, schema } = scope.scene;
  return !map.heights && (schema.kinds ?? []).some((kind) => kind.mover === "fly");
}

export function figureOf(frame: Frame, sprite: Sprite): Figure {
  const { camera, scope } = frame;
  const resting = Math.max(sprite.radius, (sprite.kind?.height ?? 0) / 2);
  const lift = sprite.flat ? 0 : liftOf(frame, sprite, resting);
  const above = ((sprite.z - camera.z) * camera.scale) / camera.height;
  const nearness = !sprite.flat && isOpenSpace(scope) ? clamp(1 + above, 0.55, 1.6) : 1;
  const radius = Math.max(
    sprite.radius * camera.scale * nearness,
    sprite.flat ? 0 : SMALLEST_PIXELS,
  );
  return { sprite, x: camera.screenX(sprite.x), y: camera.screenY(sprite.y) - lift, radius, lift };
}

/** How many pixels it reaches above its place. */
export function topOf({ sprite: { picture, flat, stretch }, radius }: Figure): number {
  if (!picture) return radius * (flat ? 1 : 1.3) * stretch;
  const { frame, anchor } = picture.sheet;
  return (2 * radius * frame[1] * (anchor?.[1] ?? 0.5)) / frame[0];
}

/** The pen is on the screen, here and below. */
export function drawFlat({ pen, camera, scope }: Frame, { sprite, x, y, radius }: Figure): void {
  const outside = scope.color(sprite.look.outside, sprite.subject);
  const trace = () => {
    if (sprite.kind?.shape === "box")
      pen.rect(x - radius, y - radius * sprite.stretch, 2 * radius, 2 * radius * sprite.stretch);
    else pen.arc(x, y, radius, 0, TURN);
  };
  pen.globalAlpha = sprite.opacity;
  if (outside) {
    pen.beginPath();
    trace();
    pen.rect(-1, -1, camera.width + 2, camera.height + 2);
    pen.fillStyle = outside;
    pen.fill("evenodd");
  }
  pen.beginPath();
  trace();
  pen.strokeStyle = pen.fillStyle = sprite.color;
  pen.lineWidth = 2;
  pen.stroke();
  pen.globalAlpha *= 0.16;
  pen.lineWidth = Math.min(10, radius / 4);
  if (sprite.shape === "area") pen.fill();
  else pen.stroke();
  pen.globalAlpha = 1;
}

export function drawRing({ pen, camera, scope }: Frame, { sprite, x, y, lift }: Figure): void {
  const ring = table(sprite.look.ring);
  const radius = scope.number(ring.radius, sprite.subject);
  if (radius === undefined || !scope.holds(ring.when, sprite.subject)) return;
  circle(pen, x, y + lift, radius * camera.scale);
  pen.strokeStyle = scope.color(ring.color, sprite.subject) ?? sprite.color;
  pen.globalAlpha = 0.5;
  pen.lineWidth = 1.5;
  pen.stroke();
  pen.globalAlpha = 1;
}

export function drawShadow({ pen }: Frame, { sprite, x, y, radius, lift }: Figure): void {
  pen.globalAlpha = sprite.opacity * 0.8;
  glow(pen, x + radius * 0.2, y + lift + radius * 0.35, radius * 2.1, "#000");
  pen.globalAlpha = 1;
}

function fillBody({ pen, scope }: Frame, { sprite, radius }: Figure, shape: Shape): void {
  const { look, subject } = sprite;
  const material = scope.word(look.material, subject);
  pen.lineWidth = clamp(radius / 5, 1, 3.5) / radius;
  pen.strokeStyle =
    scope.color(look.outline, subject) ?? (material === "glow" ? "#fff" : `${INK}c0`);
  if (!shape.glows) pen.stroke(shape.body);
  pen.fillStyle = sprite.color;
  pen.fill(shape.body);
  if (material === "metal") {
    const sheen = pen.createLinearGradient(-1, -1, 1, 1);
    ["#00000090", "#ffffff10", "#ffffffd0", "#00000040", "#ffffff60"].forEach((color, index) => {
      sheen.addColorStop(index / 4, color);
    });
    pen.fillStyle = sheen;
    pen.fill(shape.body);
  }
  pen.fillStyle = shape.glows ? "#ffffffe0" : "#ffffff38";
  if (shape.light && look.icon === undefined) pen.fill(shape.light);
  pen.fillStyle = `${INK}a0`;
  if (shape.dark && look.icon === undefined) pen.fill(shape.dark);
}

export function drawBody(frame: Frame, figure: Figure): void {
  const { pen, camera, scope } = frame;
  const { sprite, x, y, radius } = figure;
  const { look, subject } = sprite;
  const shape = shapeOf(sprite.shape);
  const glowing = shape.glows === true || scope.word(look.material, subject) === "glow";
  const brightness = scope.number(look.glow, subject) ?? Number(glowing);
  if (brightness > 0) {
    pen.globalAlpha = sprite.opacity * Math.min(brightness, 1);
    glow(pen, x, y, radius * 3.2 + 4, sprite.color);
  }

  pen.globalAlpha = sprite.opacity;
  const place = (angle: number, stretch: number) => {
    camera.onScreen(pen);
    pen.translate(x, y);
    pen.rotate(-angle);
    pen.scale(radius, -radius * stretch);
  };
  const barrel = scope.number(look.barrel, subject) ?? 0;
  if (barrel > 0) {
    place(sprite.of?.entity.yaw ?? 0, 1);
    pen.fillStyle = INK;
    pen.fillRect(0, -0.3, barrel + 0.08, 0.6);
    pen.fillStyle = "#d5dbea";
    pen.fillRect(0, -0.21, barrel, 0.42);
  }
  if (sprite.shape !== "none" && !sprite.picture) {
    const upright = shape.upright && look.turn !== true && look.spin === undefined;
    // Seen from the side, what stands on its feet faces left or right, and doesn't tip over.
    const stands =
      isSideOn(scope) &&
      look.turn !== true &&
      look.spin === undefined &&
      !["ballistic", "fly"].includes(sprite.kind?.mover ?? "");
    place(upright || stands ? 0 : sprite.angle, sprite.stretch);
    if (stands && !upright && Math.cos(sprite.angle) < 0) pen.scale(-1, 1);
    // A flyer seen from above is shorter when it climbs or dives.
    if (sprite.kind?.mover === "fly")
      pen.scale(Math.max(0.6, Math.cos(sprite.of?.entity.pitch ?? 0)), 1);
    fillBody(frame, figure, shape);
  }
  camera.onScreen(pen);
  pen.globalAlpha = 1;
}

export function drawIcon({ pen, camera, scope }: Frame, { sprite, x, y, radius }: Figure): void {
  const icon = scope.text(sprite.look.icon, sprite.subject);
  if (!icon) return;
  // One font size, scaled, so that the browser keeps one set of glyphs.
  const across = sprite.shape === "none" ? 2 : sprite.flat ? 0.8 : 1.2;
  const size = (radius * across) / ICON_FONT_PIXELS / Math.max(1, icon.length / 3);
  pen.translate(x, y);
  pen.scale(size, size);
  pen.globalAlpha = sprite.opacity;
  pen.font = `700 ${ICON_FONT_PIXELS}px ${FONT}`;
  pen.fillStyle = sprite.shape === "none" || sprite.flat ? sprite.color : INK;
  pen.fillText(icon, 0, 2);
  pen.globalAlpha = 1;
  camera.onScreen(pen);
}

export class Trails {
  private byEntity = new Map<number, Footprint[]>();

  draw(frame: Frame, figures: Figure[]): void {
    const { scope } = frame;
    const { time } = scope.scene.world;
    const kept = new Map<number, Footprint[]>();
    for (const figure of figures) {
      const { sprite } = figure;
      const seconds = scope.number(sprite.look.trail, sprite.subject) ?? 0;
      if (!sprite.of || seconds <= 0) continue;
      const here = { x: sprite.x, y: sprite.y, z: sprite.z, time };
      let prints = (this.byEntity.get(sprite.of.raw) ?? []).filter(
        (print) => time - print.time < seconds && print.time <= time,
      );
      const last = prints.at(-1);
      if (last && flatDistance(last, here) * frame.camera.scale > frame.camera.height / 4)
        prints = [];
      if (!last || time - last.time >= FOOTPRINT_SECONDS) prints.push(here);
      kept.set(sprite.of.raw, prints);
      this.stroke(frame, figure, prints, seconds);
    }
    this.byEntity = kept;
  }

  private stroke(
    frame: Frame,
    { sprite, radius, ...head }: Figure,
    prints: Footprint[],
    seconds: number,
  ): void {
    const { pen, camera, scope } = frame;
    let { x, y } = head;
    pen.strokeStyle = sprite.color;
    for (const print of [...prints].reverse()) {
      const freshness = 1 - (scope.scene.world.time - print.time) / seconds;
      pen.beginPath();
      pen.moveTo(x, y);
      x = camera.screenX(print.x);
      y = camera.screenY(print.y) - liftOf(frame, print, sprite.radius);
      pen.lineTo(x, y);
      pen.globalAlpha = 0.5 * freshness * sprite.opacity;
      pen.lineWidth = Math.max(1, Math.min(radius, 12) * 0.9 * freshness);
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }
}
