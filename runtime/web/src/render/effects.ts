// What a packet's look draws on the world for a moment: tracers, bursts, rings and rising text.

import { clipOf, frameAt, lengthOf } from "../assets/frames.js";
import { pictures, type Picture } from "../assets/picture.js";
import type { Clip } from "../client/assets.js";
import { distance, TURN, type Point } from "../client/geometry.js";
import { DEFAULT_RADIUS, type Packet } from "../client/schema.js";
import type { Datum } from "../hints/datum.js";
import type { EffectLook } from "../hints/looks.js";
import { placeOf } from "../hints/places.js";
import type { Scope } from "../hints/scope.js";
import type { Camera } from "./camera.js";
import { liftOf, type Frame } from "./figures.js";
import { caption, circle, FONT, glow, noise } from "./paint.js";

interface Effect {
  paint: Painter;
  /** On the page's clock, in seconds. */
  born: number;
  seconds: number;
  color: string;
  at: Point;
  to: Point;
  /** In pixels for a line, and else in the world. */
  size: number;
  text: string;
  seed: number;
  picture?: Picture;
  clip?: Clip;
}

/** `part` runs from 0 to 1 over the effect's life; x and y are on the screen. */
type Painter = (frame: Frame, effect: Effect, part: number, x: number, y: number) => void;

const MOST_EFFECTS = 400;
const SPARKS = 18;

const easeOut = (part: number) => 1 - (1 - part) ** 3;

const line: Painter = (frame, { to, color, size }, part, x, y) => {
  const { pen, camera } = frame;
  const [endX, endY] = [camera.screenX(to.x), camera.screenY(to.y) - liftOf(frame, to)];
  pen.beginPath();
  pen.moveTo(x + (endX - x) * part ** 2, y + (endY - y) * part ** 2);
  pen.lineTo(endX, endY);
  for (const [style, width, opacity] of [
    [color, 3.5, 0.22],
    [color, 1.3, 1],
    ["#fff", 0.5, 0.9],
  ] as const) {
    pen.strokeStyle = style;
    pen.lineWidth = size * width;
    pen.globalAlpha = opacity * (1 - part);
    pen.stroke();
  }
  glow(pen, x, y, size * 9, color);
  glow(pen, endX, endY, size * 7, color);
};

const ring: Painter = ({ pen, camera }, { color, size }, part, x, y) => {
  circle(pen, x, y, size * camera.scale * easeOut(part));
  pen.globalAlpha = 1 - part;
  pen.strokeStyle = color;
  pen.lineWidth = 1 + 4 * (1 - part);
  pen.stroke();
};

const burst: Painter = (frame, effect, part, x, y) => {
  const { pen, camera } = frame;
  const radius = effect.size * camera.scale;
  pen.globalAlpha = (1 - part) ** 2;
  glow(pen, x, y, radius * (1 + easeOut(part)), effect.color);
  glow(pen, x, y, radius * (1 - part), "#fff");
  ring(frame, effect, Math.min(1, part * 1.6), x, y);
  pen.beginPath();
  for (let spark = 0; spark < SPARKS; spark++) {
    const angle = noise(effect.seed, spark) * TURN;
    const far = radius * (0.5 + noise(effect.seed, spark, 1)) * easeOut(part);
    const near = far * (0.6 + 0.4 * part);
    pen.moveTo(x + Math.cos(angle) * near, y + Math.sin(angle) * near);
    pen.lineTo(x + Math.cos(angle) * far, y + Math.sin(angle) * far);
  }
  pen.globalAlpha = 1 - part;
  pen.lineWidth = 2;
  pen.stroke();
};

const float: Painter = ({ pen }, { text, color, seed }, part, x, y) => {
  pen.globalAlpha = Math.min(1, 3 * (1 - part));
  pen.font = `800 15px ${FONT}`;
  caption(pen, text, x + (noise(seed, 0) - 0.5) * 24, y - 14 - 34 * easeOut(part), color);
};

const flash: Painter = ({ pen, camera: { width, height } }, { color }, part) => {
  const edge = Math.hypot(width, height) / 2;
  const tint = pen.createRadialGradient(
    width / 2,
    height / 2,
    edge / 2,
    width / 2,
    height / 2,
    edge,
  );
  tint.addColorStop(0, "transparent");
  tint.addColorStop(1, color);
  pen.globalAlpha = 0.6 * (1 - part);
  pen.fillStyle = tint;
  pen.fillRect(0, 0, width, height);
};

const sprite: Painter = ({ pen, camera }, { picture, clip, size, color }, part, x, y) => {
  if (!picture) return;
  const scale = (2 * size * camera.scale) / picture.sheet.frame[0];
  pen.globalAlpha = clip ? 1 : Math.min(1, 3 * (1 - part));
  pen.translate(x, y);
  pen.scale(scale, scale);
  picture.drawFrame(pen, frameAt(clip, part * lengthOf(clip?.seconds ?? []), false), color);
  camera.onScreen(pen);
};

const KINDS = new Map([
  ["line", { paint: line, seconds: 0.22, color: "#ffe9a8" }],
  ["burst", { paint: burst, seconds: 0.7, color: "#ffa64d" }],
  ["ring", { paint: ring, seconds: 0.6, color: "#ffffff" }],
  ["float", { paint: float, seconds: 1, color: "#ffe9a8" }],
  ["sprite", { paint: sprite, seconds: 0.5, color: "" }],
  ["flash", { paint: flash, seconds: 0.4, color: "#ff3030" }],
]);

export class Effects {
  private live: Effect[] = [];
  private count = 0;

  /** Does nothing for another sort of effect, or when its points are hidden from the viewer. */
  add(scope: Scope, camera: Camera, look: EffectLook, packet: Packet, subject: Datum): void {
    const kind = KINDS.get(String(look.effect));
    if (!kind || this.live.length >= MOST_EFFECTS) return;
    const find = (hint: unknown, name: string, index: number) =>
      placeOf(scope, packet, subject, hint, name, index);
    const isLine = kind.paint === line;
    const at =
      kind.paint === flash ? camera : isLine ? find(look.from, "from", 0) : find(look.at, "at", 0);
    const to = isLine ? find(look.to, "to", 1) : at;
    if (!at || !to) return;

    const usual = isLine ? 2 : 4 * (scope.me?.avatar?.entity.radius ?? DEFAULT_RADIUS);
    const picture = pictures.get(scope.word(look.sprite, subject));
    const clip = picture && clipOf(picture.sheet, scope.word(look.clip, subject) ?? "idle");
    this.live.push({
      paint: kind.paint,
      born: performance.now() / 1000,
      seconds:
        scope.number(look.seconds, subject) ?? (clip ? lengthOf(clip.seconds) : kind.seconds),
      color: scope.color(look.color, subject) ?? kind.color,
      at,
      to,
      size: Math.abs(scope.number(isLine ? look.width : look.radius, subject) ?? usual),
      text: scope.text(look.text, subject),
      seed: this.count++,
      picture,
      clip,
    });
    const nearness = Math.max(0, 1 - (distance(at, camera) * camera.scale) / camera.height);
    camera.shake((scope.number(look.shake, subject) ?? 0) * nearness);
  }

  draw(frame: Frame): void {
    const { pen, camera } = frame;
    const now = performance.now() / 1000;
    this.live = this.live.filter((effect) => now - effect.born < effect.seconds);
    for (const effect of this.live) {
      const { at, paint } = effect;
      pen.globalCompositeOperation = paint === line || paint === burst ? "screen" : "source-over";
      paint(
        frame,
        effect,
        (now - effect.born) / effect.seconds,
        camera.screenX(at.x),
        camera.screenY(at.y) - liftOf(frame, at),
      );
    }
    pen.globalCompositeOperation = "source-over";
    pen.globalAlpha = 1;
  }
}
