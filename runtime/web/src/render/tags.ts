// What is written on the world: labels, bars, heights, and pointers to flyers off the screen.

import { distance } from "../client/geometry.js";
import { named, type Field } from "../client/schema.js";
import { textOf } from "../hints/datum.js";
import { barOf, isShowing, secondsLeft } from "../hints/gauge.js";
import { fieldLook, shown } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { isOpenSpace, topOf, type Figure, type Frame } from "./figures.js";
import { caption, FONT, INK } from "./paint.js";
import type { Sprite } from "./sprite.js";

const BAR = { height: 4, pitch: 7, narrowest: 24, widest: 64 };
const LINE_PIXELS = 14;
const LETTER_PIXELS = 7;
/** Anything smaller is seen from so far that its tags would only hide it. */
const SMALLEST_TAGGED_PIXELS = 3;
const POINTER_MARGIN = 26;

function labelOf(scope: Scope, { look, subject, kind, of, played }: Sprite): string {
  const { label } = look;
  if (label === undefined) return played ? textOf(of) : "";
  if (typeof label !== "string" || !/^[a-z_][\w.]*$/.test(label)) return scope.text(label, subject);
  // A bare word is a path if it could be one, and else the label itself.
  const found = scope.path(label, subject);
  const isPath =
    found !== undefined || label.includes(".") || label === "owner" || named(kind?.fields, label);
  return isPath ? textOf(found) : label;
}

function drawBar(
  { pen, scope }: Frame,
  { sprite, x, radius }: Figure,
  field: Field,
  y: number,
): boolean {
  const { overhead } = fieldLook(field);
  if (overhead === false || !isShowing(scope, field, sprite.subject)) return false;
  const { fill, color } = barOf(scope, field, sprite.subject);
  if (overhead === "hurt" && fill >= 1) return false;
  const width = Math.min(Math.max(radius * 2.4, BAR.narrowest), BAR.widest);
  pen.fillStyle = `${INK}c0`;
  pen.fillRect(x - width / 2 - 1, y - 1, width + 2, BAR.height + 2);
  pen.fillStyle = color;
  pen.fillRect(x - width / 2, y, width * fill, BAR.height);
  return true;
}

function heightOf({ camera }: Frame, sprite: Sprite): string {
  const above = Math.round(sprite.z - camera.z);
  return Math.abs(above) <= sprite.radius ? "" : `${above > 0 ? "▲" : "▼"} ${Math.abs(above)}`;
}

/** Remembers where lines were written, since two on top of each other can't be read. */
class LabelSpace {
  private readonly lines: { x: number; y: number; half: number }[] = [];

  claim(text: string, x: number, y: number): boolean {
    const half = (text.length * LETTER_PIXELS) / 2;
    const taken = this.lines.some(
      (line) => Math.abs(line.y - y) < LINE_PIXELS - 3 && Math.abs(line.x - x) < line.half + half,
    );
    if (!taken) this.lines.push({ x, y, half });
    return !taken;
  }
}

function drawTag(frame: Frame, figure: Figure, labels: LabelSpace, color: string): void {
  const { pen, scope } = frame;
  const { sprite, x, radius } = figure;
  let y = figure.y - topOf(figure) - 9;
  pen.globalAlpha = Math.max(sprite.opacity, 0.5);
  for (const field of shown(sprite.kind?.fields, "bar").reverse()) {
    if (drawBar(frame, figure, field, y)) y -= BAR.pitch;
  }
  const clocks = shown(sprite.kind?.fields, "countdown").map((field) =>
    Math.ceil(secondsLeft(scope, field, sprite.subject)),
  );
  for (const line of [labelOf(scope, sprite), ...clocks.filter(Boolean).map(String)].filter(
    Boolean,
  )) {
    if (labels.claim(line, x, y)) caption(pen, line, x, y - 2, color);
    y -= LINE_PIXELS;
  }
  if (sprite.played && isOpenSpace(scope))
    caption(pen, heightOf(frame, sprite), x, figure.y + radius * 1.3 + 11, "#9fb0d8");
}

export function drawTags(frame: Frame, figures: Figure[]): void {
  const { pen, scope } = frame;
  const labels = new LabelSpace();
  const avatar = scope.me?.player.avatar;
  // The viewer's own goes first, and then players before things.
  const standing = ({ sprite }: Figure) =>
    Number(sprite.played) + Number(sprite.played && sprite.of?.raw === avatar);
  const tagged = figures.filter(
    ({ sprite, radius }) => sprite.played || radius >= SMALLEST_TAGGED_PIXELS,
  );
  tagged.sort(
    (a, b) => standing(b) - standing(a) || (a.sprite.of?.raw ?? 0) - (b.sprite.of?.raw ?? 0),
  );
  pen.font = `600 12px ${FONT}`;
  for (const figure of tagged)
    drawTag(frame, figure, labels, standing(figure) > 1 ? "#ffd479" : "#e8ecf8");
  pen.globalAlpha = 1;
}

/** Open space has no landmarks, so the edge of the screen says where everyone is. */
export function drawPointer({ pen, camera }: Frame, sprite: Sprite): void {
  const [dx, dy] = [sprite.x - camera.x, camera.y - sprite.y];
  const reach = Math.min(
    (camera.width / 2 - POINTER_MARGIN) / Math.abs(dx),
    (camera.height / 2 - POINTER_MARGIN) / Math.abs(dy),
  );
  const [x, y] = [camera.width / 2 + dx * reach, camera.height / 2 + dy * reach];
  const angle = Math.atan2(dy, dx);
  pen.translate(x, y);
  pen.rotate(angle);
  pen.fillStyle = sprite.color;
  pen.fill(new Path2D("M12 0L-2 7L1 0L-2-7z"));
  camera.onScreen(pen);
  pen.font = `600 10px ${FONT}`;
  caption(
    pen,
    distance(sprite, camera).toFixed(0),
    x - Math.cos(angle) * 16,
    y - Math.sin(angle) * 13,
    sprite.color,
  );
}
