// Particles: a spray from an effect, or a stream from an entity. Where each is follows from its age.

import { clipOf, frameAt } from "../assets/frames.js";
import { pictures } from "../assets/picture.js";
import { clamp, mix, TURN, type Point } from "../client/geometry.js";
import { DEFAULT_RADIUS } from "../client/schema.js";
import { EntityDatum, type Datum } from "../hints/datum.js";
import { tables, type ParticleLook } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { liftOf, type Figure, type Frame } from "./figures.js";
import { circle, glow } from "./paint.js";

interface Style {
  color: string | undefined;
  sprite: string | undefined;
  clip: string | undefined;
  size: number;
  gravity: number;
  glows: boolean;
}

interface Particle {
  style: Style;
  at: Point;
  vx: number;
  vy: number;
  /** On the page's clock, in seconds. */
  born: number;
  seconds: number;
}

const MOST_PARTICLES = 1500;
const USUAL = { count: 12, rate: 20, seconds: 0.6, color: "#ffe9a8" };

export class Particles {
  private live: Particle[] = [];
  private drawnAt = 0;

  spray(scope: Scope, look: ParticleLook, subject: Datum, at: Point): void {
    this.add(scope, look, subject, at, scope.number(look.count, subject) ?? USUAL.count);
  }

  /** Also emits those of the figures' `particles`. */
  draw(frame: Frame, figures: Figure[]): void {
    const { pen, scope } = frame;
    const now = performance.now() / 1000;
    const elapsed = Math.min(now - this.drawnAt, 0.25);
    this.drawnAt = now;
    for (const { sprite } of figures) {
      for (const look of tables(sprite.look.particles)) {
        if (!scope.holds(look.when, sprite.subject)) continue;
        const due = (scope.number(look.rate, sprite.subject) ?? USUAL.rate) * elapsed;
        this.add(scope, look, sprite.subject, sprite, Math.floor(due + Math.random()));
      }
    }
    this.live = this.live.filter(({ born, seconds }) => now - born < seconds);
    for (const particle of this.live) paint(frame, particle, Math.max(0, now - particle.born));
    pen.globalAlpha = 1;
  }

  private add(scope: Scope, look: ParticleLook, subject: Datum, at: Point, wanted: number): void {
    const count = Math.min(wanted, MOST_PARTICLES - this.live.length);
    if (count < 1) return;
    const number = (hint: unknown, usual: number) => scope.number(hint, subject) ?? usual;
    const entity = subject instanceof EntityDatum ? subject.entity : undefined;
    const radius = (entity ?? scope.me?.avatar?.entity)?.radius ?? DEFAULT_RADIUS;
    const style = {
      color: scope.color(look.color, subject),
      sprite: scope.word(look.sprite, subject),
      clip: scope.word(look.clip, subject),
      size: Math.abs(number(look.size, radius / 4)),
      gravity: number(look.gravity, 0),
      glows: number(look.glow, 0) > 0,
    };
    const [speed, seconds] = [number(look.speed, 6 * radius), number(look.seconds, USUAL.seconds)];
    const [angle, spread] = [number(look.angle, 0), number(look.spread, TURN)];
    for (let index = 0; index < count; index++) {
      const heading = angle + (Math.random() - 0.5) * spread;
      const pace = speed * mix(0.3, 1, Math.random());
      this.live.push({
        style,
        at: { x: at.x, y: at.y, z: at.z },
        vx: Math.cos(heading) * pace,
        vy: Math.sin(heading) * pace,
        born: performance.now() / 1000,
        seconds: seconds * mix(0.6, 1, Math.random()),
      });
    }
  }
}

function paint(frame: Frame, { style, at, vx, vy, seconds }: Particle, age: number): void {
  const { pen, camera } = frame;
  const part = age / seconds;
  const x = camera.screenX(at.x + vx * age);
  const y = camera.screenY(at.y + vy * age - (style.gravity * age ** 2) / 2) - liftOf(frame, at);
  const radius = style.size * camera.scale;
  const picture = pictures.get(style.sprite);
  pen.globalAlpha = clamp(2 * (1 - part), 0, 1);
  if (picture) {
    const scale = (2 * radius) / picture.sheet.frame[0];
    pen.translate(x, y);
    pen.scale(scale, scale);
    picture.drawFrame(pen, frameAt(clipOf(picture.sheet, style.clip ?? "idle"), age), style.color);
    camera.onScreen(pen);
  } else if (style.glows) {
    glow(pen, x, y, 3 * radius * (1 - part / 2), style.color ?? USUAL.color);
  } else {
    circle(pen, x, y, radius * (1 - part / 2));
    pen.fillStyle = style.color ?? USUAL.color;
    pen.fill();
  }
}
