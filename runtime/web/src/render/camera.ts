// Looks straight down, with +y up the screen. Screen positions are in CSS pixels.

import { clamp, distance, easing, mix, type Point } from "../client/geometry.js";

export type Pen = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

export interface Rectangle {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

const GLIDE_HALF_LIFE = 0.1;
const SHAKE_HALF_LIFE = 0.07;
const SHAKE_PIXELS = 14;

export class Camera implements Point {
  x = 0;
  y = 0;
  z = 0;
  width = 1;
  height = 1;
  /** Device pixels in a CSS pixel. */
  density = 1;
  /** World units across the shorter side. Zero until the first `follow`. */
  private span = 0;
  private zoom = 1;
  private shaking = 0;
  private subject: unknown;
  private anchor: Point = { x: 0, y: 0, z: 0 };
  /** How far a glide still has to go. The subject itself is followed exactly, so aim is steady. */
  private lag: Point = { x: 0, y: 0, z: 0 };

  /** Pixels in a world unit. */
  get scale(): number {
    return Math.min(this.width, this.height) / (this.span || 1);
  }

  get view(): Rectangle {
    const across = this.width / this.scale / 2;
    const up = this.height / this.scale / 2;
    return { left: this.x - across, right: this.x + across, bottom: this.y - up, top: this.y + up };
  }

  /** Glides when `subject` is not the last one, or has jumped. */
  follow(subject: unknown, target: Point, span: number, seconds: number): void {
    const jumped = subject !== this.subject || distance(target, this.anchor) > this.span / 4;
    if (jumped && this.span > 0)
      this.lag = { x: this.x - target.x, y: this.y - target.y, z: this.z - target.z };
    this.subject = subject;
    this.anchor = target;

    const part = easing(seconds, GLIDE_HALF_LIFE);
    this.span = this.span > 0 ? mix(this.span, span * this.zoom, part) : span;
    this.shaking *= 1 - easing(seconds, SHAKE_HALF_LIFE);
    for (const axis of ["x", "y", "z"] as const) {
      this.lag[axis] *= 1 - part;
      const tremor = ((Math.random() - 0.5) * this.shaking * SHAKE_PIXELS) / this.scale;
      this[axis] = target[axis] + this.lag[axis] + tremor;
    }
  }

  zoomBy(factor: number): void {
    this.zoom = clamp(this.zoom * factor, 0.1, 6);
  }

  shake(strength: number): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.shaking = clamp(this.shaking + strength, 0, 1.5);
  }

  screenX(x: number): number {
    return this.width / 2 + (x - this.x) * this.scale;
  }

  screenY(y: number): number {
    return this.height / 2 - (y - this.y) * this.scale;
  }

  toWorld(x: number, y: number): Point {
    return {
      x: this.x + (x - this.width / 2) / this.scale,
      y: this.y - (y - this.height / 2) / this.scale,
      z: this.z,
    };
  }

  sees(point: Point, margin: number): boolean {
    const reach = margin * this.scale;
    return (
      Math.abs(point.x - this.x) * this.scale < this.width / 2 + reach &&
      Math.abs(point.y - this.y) * this.scale < this.height / 2 + reach
    );
  }

  /** Makes the pen draw in world units. */
  inWorld(pen: Pen, density = this.density): void {
    const scale = this.scale * density;
    pen.setTransform(scale, 0, 0, -scale, this.screenX(0) * density, this.screenY(0) * density);
  }

  /** Makes the pen draw in CSS pixels. */
  onScreen(pen: Pen): void {
    pen.setTransform(this.density, 0, 0, this.density, 0, 0);
  }
}
