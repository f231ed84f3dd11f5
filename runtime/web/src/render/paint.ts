// Strokes that the layers share.

import { TURN } from "../client/geometry.js";
import type { Pen } from "./camera.js";

export const INK = "#0a0d16";
export const FONT = 'system-ui, "Segoe UI", Roboto, "Noto Sans", sans-serif';

export function sheet(width: number, height: number): OffscreenCanvasRenderingContext2D {
  const pen = new OffscreenCanvas(width, height).getContext("2d");
  if (!pen) throw new Error("this browser has no 2D canvas");
  return pen;
}

export function circle(pen: Pen, x: number, y: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, Math.max(0, radius), 0, TURN);
}

/** Text that reads on any ground. The pen is on the screen. */
export function caption(pen: Pen, text: string, x: number, y: number, color: string): void {
  pen.lineWidth = 3;
  pen.strokeStyle = `${INK}b0`;
  pen.strokeText(text, x, y);
  pen.fillStyle = color;
  pen.fillText(text, x, y);
}

export function channels(color: string): number[] {
  const pen = sheet(1, 1);
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}

/** The same for the same arguments, from 0 to 1. */
export function noise(a: number, b: number, c = 0): number {
  let bits = Math.imul(a, 0x27d4eb2d) ^ Math.imul(b, 0x165667b1) ^ Math.imul(c, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

const HALO_PIXELS = 64;
const REMEMBERED_HALOS = 128;
const halos = new Map<string, OffscreenCanvas>();

function halo(color: string): OffscreenCanvas {
  const pen = sheet(HALO_PIXELS, HALO_PIXELS);
  const middle = HALO_PIXELS / 2;
  const falloff = pen.createRadialGradient(middle, middle, 0, middle, middle, middle);
  for (let part = 0; part <= 1; part += 0.125)
    falloff.addColorStop(part, `rgb(0 0 0 / ${(1 - part) ** 2})`);
  pen.fillStyle = falloff;
  pen.fillRect(0, 0, HALO_PIXELS, HALO_PIXELS);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = color;
  pen.fillRect(0, 0, HALO_PIXELS, HALO_PIXELS);
  return pen.canvas;
}

/** A soft light, from a picture kept for each colour: `shadowBlur` would blur anew every time. */
export function glow(pen: Pen, x: number, y: number, radius: number, color: string): void {
  let picture = halos.get(color);
  if (!picture) {
    if (halos.size >= REMEMBERED_HALOS) halos.clear();
    halos.set(color, (picture = halo(color)));
  }
  pen.drawImage(picture, x - radius, y - radius, 2 * radius, 2 * radius);
}
