// Moves the viewer's avatar at once, by the server's own rules, and corrects it when a snapshot
// disagrees. A correction is felt immediately and shown gradually.

import {
  along,
  distance,
  easing,
  flatDistance,
  lengthOf,
  mixPoints,
  ORIGIN,
  scaled,
  type Point,
} from "./geometry.js";
import { roundedPoint, type Input } from "./input.js";
import type { GameMap } from "./map.js";
import {
  halfOf,
  moveClient,
  moveFly,
  moveWalk,
  type Motion,
  type MoveParameters,
} from "./movers.js";
import type { Kind } from "./schema.js";
import type { Entity, Snapshot } from "./world.js";

/** One local tick, which the server may not have run yet. */
interface Step {
  seq: number;
  /** Ticks since that input was made: an `on_change` mode holds one for many. */
  age: number;
  input: Input;
}

const CORRECTION_HALF_LIFE = 0.06;
/** Positions are rounded on the wire, so less than this is no disagreement. */
const TOLERANCE = 0.01;
const KEPT_SECONDS = 1;

function motionOf({ x, y, z, vx, vy, vz }: Entity): Motion {
  return { position: { x, y, z }, velocity: { x: vx, y: vy, z: vz } };
}

export class Predictor {
  corrections = 0;
  private body: { entity: Entity; kind: Kind; parameters: MoveParameters } | undefined;
  private steps: Step[] = [];
  private motion: Motion = { position: ORIGIN, velocity: ORIGIN };
  private previous: Point = ORIGIN;
  /** From where the avatar is to where it is drawn. */
  private offset: Point = ORIGIN;
  /** Reports up to this one were made before the last correction, and will be refused as well. */
  private doomed = 0;

  constructor(private readonly dt: number) {}

  /** Whether the avatar is a `client` mover, which stands still on a tick with no report. */
  get reports(): boolean {
    return this.body?.kind.mover === "client";
  }

  /** How many ticks it is ahead of the last snapshot. */
  get lead(): number {
    return this.steps.length;
  }

  /** Runs a tick, and returns the input to send for it: with a position, for a `client` mover. */
  step(seq: number, age: number, input: Input): Input {
    this.previous = this.motion.position;
    this.motion = this.moved(this.motion, input);
    const sent = {
      ...input,
      position: this.reports ? roundedPoint(this.motion.position) : undefined,
    };
    this.steps.push({ seq, age, input: sent });
    if (this.steps.length > KEPT_SECONDS / this.dt) this.steps.shift();
    return sent;
  }

  reconcile(
    snapshot: Snapshot,
    entity: Entity | undefined,
    kind: Kind | undefined,
    map: GameMap,
  ): void {
    const { input: acked, inputAge } = snapshot;
    const reported = this.steps.find((step) => step.seq === acked)?.input.position;
    this.steps = this.steps.filter(
      ({ seq, age }) => seq > acked || (seq === acked && age > inputAge),
    );
    const last = this.body?.entity;
    if (!entity || !kind || !["walk", "fly", "client"].includes(kind.mover ?? "")) {
      this.body = undefined;
      return;
    }
    const parameters = {
      map,
      half: halfOf(kind, entity.radius),
      speed: entity.speed,
      gravity: kind.gravity ?? 0,
      dt: this.dt,
    };
    this.body = { entity, kind, parameters };

    const jumped = last?.id !== entity.id || last.teleports !== entity.teleports;
    const before = this.motion.position;
    if (kind.mover !== "client") {
      this.motion = this.steps.reduce(
        (motion, step) => this.moved(motion, step.input),
        motionOf(entity),
      );
    } else if (
      jumped ||
      (reported && acked > this.doomed && this.strayed(reported, entity, parameters))
    ) {
      this.motion = motionOf(entity);
      this.doomed = this.steps.at(-1)?.seq ?? acked;
    }
    const error = along(before, this.motion.position, -1);
    this.previous = jumped ? this.motion.position : along(this.previous, error, -1);
    this.offset = jumped ? ORIGIN : along(this.offset, error);
    if (!jumped && lengthOf(error) > TOLERANCE) this.corrections++;
  }

  fade(seconds: number): void {
    this.offset = scaled(this.offset, 1 - easing(seconds, CORRECTION_HALF_LIFE));
  }

  /** The avatar, `phase` of the way through the current tick. Undefined if it isn't predicted. */
  view(phase: number, { yaw, pitch, roll }: Input): Entity | undefined {
    const {
      position,
      velocity: { x: vx, y: vy, z: vz },
    } = this.motion;
    return (
      this.body && {
        ...this.body.entity,
        ...along(mixPoints(this.previous, position, phase), this.offset),
        vx,
        vy,
        vz,
        yaw,
        pitch,
        roll,
      }
    );
  }

  /** A walker's height is the server's to work out, whatever was reported. */
  private strayed(reported: Point, actual: Point, { gravity, map }: MoveParameters): boolean {
    return (gravity !== 0 || map.heights ? flatDistance : distance)(reported, actual) > TOLERANCE;
  }

  private moved(motion: Motion, input: Input): Motion {
    if (!this.body) return motion;
    const { kind, parameters } = this.body;
    if (kind.mover === "fly") return moveFly(motion, parameters, input.move, input);
    return kind.mover === "walk"
      ? moveWalk(motion, parameters, input.move)
      : moveClient(motion, parameters, input.move, input.position);
  }
}
