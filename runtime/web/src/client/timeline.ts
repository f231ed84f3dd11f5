// The recent past of a room, and the moment of it to draw: far enough back that there is a
// snapshot on either side, and no further.

import { blendEntity, extrapolated } from "./blend.js";
import { along, clamp, easing, lengthOf, ORIGIN, scaled, type Point } from "./geometry.js";
import { isCarried, named, type Kind, type Schema } from "./schema.js";
import type { Entity, Snapshot, World } from "./world.js";

interface Sample {
  tick: number;
  entity: Entity;
}

/** The weight of one snapshot in the estimates. */
const SMOOTHING = 0.05;
/** Further off than this, the clock starts again instead of drifting back. */
const LOST_SECONDS = 0.5;
/** The most that the view trails to ride out a late snapshot. */
const SPARE_SECONDS = 0.035;
/** How much faster or slower than real time the view may run. */
const SLEW = 0.1;
/** How far a motion is guessed past its last sample. */
const GUESS_SECONDS = 0.1;
const KEPT_SECONDS = 1;
const SMALLEST_ERROR = 0.001;
const ERROR_HALF_LIFE = 0.06;

/** Drops what no moment from `tick` on has a use for. */
function forget(past: { tick: number }[], tick: number): void {
  while ((past[1]?.tick ?? Infinity) <= tick) past.shift();
}

/** The last that isn't after `tick`, or else the first. */
function indexAt(past: readonly { tick: number }[], tick: number): number {
  let index = past.length - 1;
  while (index > 0 && (past[index]?.tick ?? 0) > tick) index--;
  return index;
}

export class Timeline {
  /** How unevenly snapshots arrive, in ticks. */
  jitter = 0;
  /** Seconds from making an input to seeing a snapshot that shows it. */
  inputDelay = 0;
  private viewTick = 0;
  /** The server's tick, as snapshots bring it, less the local time in ticks. */
  private offset = 0;
  private observed = 0;
  private snapshots: Snapshot[] = [];
  private readonly tracks = new Map<number, Sample[]>();
  /** By entity: how far off a guess turned out to be. It is drawn that far off, less and less. */
  private readonly errors = new Map<number, Point>();

  /** `rewind` is how far back, in seconds, the server will test a shot. */
  constructor(
    private readonly schema: Schema,
    private readonly tickRate: number,
    private readonly rewind = Infinity,
  ) {}

  get newest(): Snapshot | undefined {
    return this.snapshots.at(-1);
  }

  /** The tick on the screen. It waits when snapshots stop, as they do in a paused room. */
  get tick(): number {
    return Math.min(this.viewTick, (this.newest?.tick ?? 0) + GUESS_SECONDS * this.tickRate);
  }

  /** Ticks from one snapshot to the next. */
  get interval(): number {
    return Math.ceil(this.tickRate / (this.schema.snapshot_rate ?? this.tickRate));
  }

  /** Seconds from the newest snapshot that could have arrived to what is drawn. */
  get delay(): number {
    const { interval } = this;
    const smooth = interval + Math.min(interval, SPARE_SECONDS * this.tickRate) + 2 * this.jitter;
    // On a slow line it trails less than would be smoothest, so that shots can still be rewound.
    const affordable = (this.rewind - this.inputDelay) * this.tickRate + 1;
    return clamp(affordable, interval, smooth) / this.tickRate;
  }

  /** `now` is in seconds, here and below. */
  add(snapshot: Snapshot, now: number): void {
    const drawn = this.tick;
    this.observe(snapshot.tick, now);
    const oldest = Math.min(
      snapshot.tick - KEPT_SECONDS * this.tickRate,
      snapshot.tick - 2 * this.delay * this.tickRate,
    );
    this.snapshots.push(snapshot);
    forget(this.snapshots, oldest);
    for (const [id, entity] of snapshot.entities) {
      const track = this.tracks.get(id) ?? [];
      if (track.length === 0) this.tracks.set(id, track);
      // One that is carried on by formula is as good as fresh until the server says otherwise.
      if (
        track.length === 0 ||
        !snapshot.fresh ||
        snapshot.fresh.has(id) ||
        this.carriedKind(entity)
      ) {
        this.extend(id, track, { tick: snapshot.tick, entity }, drawn);
      }
      forget(track, oldest);
    }
    for (const [id, track] of this.tracks) {
      if (!snapshot.entities.has(id) && (track.at(-1)?.tick ?? 0) < oldest) this.tracks.delete(id);
    }
  }

  advance(now: number, elapsed: number): void {
    for (const [id, error] of this.errors) {
      if (lengthOf(error) < SMALLEST_ERROR) this.errors.delete(id);
      else this.errors.set(id, scaled(error, 1 - easing(elapsed, ERROR_HALF_LIFE)));
    }
    const ticks = elapsed * this.tickRate;
    const behind = this.target(now) - (this.viewTick + ticks);
    const lost = Math.abs(behind) > LOST_SECONDS * this.tickRate;
    this.viewTick += ticks + (lost ? behind : clamp(behind, -SLEW * ticks, SLEW * ticks));
  }

  /** Entities as they were at `tick`. Players and the room have nothing to smooth, so are newest. */
  view(): (World & { entities: Map<number, Entity> }) | undefined {
    const { newest, tick } = this;
    const then = this.snapshots[indexAt(this.snapshots, tick)];
    if (!newest || !then) return undefined;
    const entities = new Map<number, Entity>();
    for (const [id, sent] of then.entities) {
      const entity = this.entityAt(id, tick) ?? sent;
      const error = this.errors.get(id);
      entities.set(id, error ? { ...entity, ...along(entity, error) } : entity);
    }
    const { players, room, camera } = newest;
    return {
      tick,
      time: newest.time + (tick - newest.tick) / this.tickRate,
      entities,
      players,
      room,
      camera,
    };
  }

  private carriedKind(entity: Entity): Kind | undefined {
    const kind = named(this.schema.kinds, entity.kind);
    return kind && isCarried(kind) ? kind : undefined;
  }

  private target(now: number): number {
    return (now - this.delay) * this.tickRate + this.offset;
  }

  private observe(tick: number, now: number): void {
    const surprise = tick - now * this.tickRate - this.offset;
    if (this.observed === 0 || Math.abs(surprise) > LOST_SECONDS * this.tickRate) {
      this.observed = 1;
      this.offset += surprise;
      this.jitter = 0;
      this.viewTick = this.target(now);
      return;
    }
    const weight = Math.max(1 / ++this.observed, SMOOTHING);
    this.offset += surprise * weight;
    this.jitter += (Math.abs(surprise) - this.jitter) * weight;
  }

  /** The view may have run past the last sample, and then the new one mustn't make it jump. */
  private extend(id: number, track: Sample[], sample: Sample, drawn: number): void {
    const guess = drawn > (track.at(-1)?.tick ?? Infinity) ? this.entityAt(id, drawn) : undefined;
    track.push(sample);
    const truth = guess && this.entityAt(id, drawn);
    if (!truth || truth.teleports !== guess.teleports) return;
    this.errors.set(id, along(this.errors.get(id) ?? ORIGIN, along(guess, truth, -1)));
  }

  private entityAt(id: number, tick: number): Entity | undefined {
    const track = this.tracks.get(id) ?? [];
    const index = indexAt(track, tick);
    const [earlier, from, to] = [track[index - 1], track[index], track[index + 1]];
    if (!from || tick <= from.tick) return from?.entity;
    const kind = this.carriedKind(from.entity);
    const part = to ? (tick - from.tick) / (to.tick - from.tick) : 0;
    if (kind) {
      const carry = (sample: Sample) =>
        extrapolated(sample.entity, kind, (tick - sample.tick) / this.tickRate);
      return to ? blendEntity(carry(from), carry(to), part) : carry(from);
    }
    if (to) return this.moving(blendEntity(from.entity, to.entity, part), from, to);
    if (!earlier) return from.entity;
    return extrapolated(
      this.moving(from.entity, earlier, from),
      undefined,
      Math.min((tick - from.tick) / this.tickRate, GUESS_SECONDS),
    );
  }

  /** Snapshots leave velocity out, so it comes from two positions. */
  private moving(
    entity: Entity,
    { entity: from, tick: start }: Sample,
    { entity: to, tick: end }: Sample,
  ): Entity {
    if (from === to || from.teleports !== to.teleports || end <= start) return entity;
    const rate = this.tickRate / (end - start);
    return {
      ...entity,
      vx: (to.x - from.x) * rate,
      vy: (to.y - from.y) * rate,
      vz: (to.z - from.z) * rate,
    };
  }
}
