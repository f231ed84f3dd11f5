// One player's seat in a room: snapshots in, paced inputs out, and a world to draw in between. It
// has no socket and no timer of its own, and outlasts reloads and reconnections.

import { clamp, mix } from "./geometry.js";
import {
  encodeInputs,
  IDLE,
  MOST_INPUTS_IN_A_MESSAGE,
  rounded,
  type Input,
  type SentInput,
} from "./input.js";
import { GameMap } from "./map.js";
import { COMPACT_INPUT, type Epoch, type Joined } from "./messages.js";
import type { Facing } from "./movers.js";
import { Predictor } from "./predictor.js";
import { Replica } from "./replica.js";
import { named, type Fields, type Schema } from "./schema.js";
import { Timeline } from "./timeline.js";
import { avatarIn, type Snapshot, type World } from "./world.js";

/** What a match needs of the world outside. */
export interface Line {
  send(name: string | number, body: unknown): void;
  /** Both are in seconds. */
  now(): number;
  roundTrip(): number;
}

export interface MatchStats {
  /** How far in the past other entities are drawn, in seconds. */
  delay: number;
  inputsQueued: number;
  /** How often the server has disagreed with the prediction, in this epoch. */
  corrections: number;
}

/** The pace of inputs keeps this many waiting on the server, and more on an uneven line. */
const WANTED_QUEUE = 1.25;
const LONGEST_QUEUE = 4;
const SMOOTHING = 0.1;
const PACE_GAIN = 0.03;
const PACE_RANGE = 0.1;
/** After a stall, no more than this is made up for. */
const CATCH_UP_SECONDS = 0.1;
/** With no snapshot for this long, the room is paused or the line is down: the avatar waits. */
const SILENCE_SECONDS = 1;
const SNAPSHOTS_PER_ACK = 3;

export class Match {
  readonly room: string;
  /** A player changed a setting or added a mod, so nothing won here is stored. */
  readonly custom: boolean;
  map = new GameMap();
  private readonly rewind: number | undefined;
  private replica: Replica;
  private timeline: Timeline;
  private predictor: Predictor;
  /** What is drawn while a new epoch waits for its first snapshot. */
  private shown: World;
  /** Hidden in the past once it is gone in the present. */
  private predictedId: number | undefined;

  private controls: Input = IDLE;
  /** Buttons pressed since the last tick, so that a shorter press still counts. */
  private presses: Fields = {};
  /** What was on the screen when the player last acted. The next input carries it. */
  private aim: (Facing & { viewTick: number }) | undefined;
  private packets: [string, Fields][] = [];
  /** One input at a time is timed, there and back. */
  private timed: { seq: number; at: number } | undefined;
  private sent = { seq: 0, age: 0, print: "" };
  private queueDepth = WANTED_QUEUE;
  /** How much of the next input's tick has passed. */
  private phase = 0;
  private updatedAt: number;
  private heardAt = -Infinity;
  private unacked = 0;

  constructor(
    joined: Joined,
    private readonly player: number | undefined,
    private readonly line: Line,
  ) {
    this.room = joined.room;
    this.custom = joined.custom ?? false;
    this.rewind = joined.rewind;
    this.replica = new Replica(joined, player);
    this.timeline = new Timeline(joined.schema, joined.tick_rate, this.rewind);
    this.predictor = new Predictor(1 / joined.tick_rate);
    this.shown = {
      tick: joined.tick,
      time: joined.time,
      entities: new Map(),
      players: new Map(),
      room: {},
      camera: undefined,
    };
    this.updatedAt = line.now();
  }

  get schema(): Schema {
    return this.replica.epoch.schema;
  }

  get tickRate(): number {
    return this.replica.epoch.tick_rate;
  }

  /** The server's last word, with nothing smoothed or predicted. */
  get latest(): Snapshot | undefined {
    return this.timeline.newest;
  }

  /** The controls, which hold until they are set again. */
  get input(): Input {
    return this.controls;
  }

  set input(changes: Partial<Input>) {
    const before = this.controls.fields;
    this.controls = { ...this.controls, ...changes };
    for (const [name, value] of Object.entries(this.controls.fields)) {
      if (value !== true || before[name] === true) continue;
      this.presses[name] = true;
      this.freezeAim();
    }
  }

  /** The world to draw now: the avatar a little ahead of the server, and the rest a little behind. */
  view(): World {
    this.update();
    const world = this.timeline.view();
    if (!world) return this.shown;
    const avatar = this.predictor.view(this.phase, this.controls);
    this.predictedId = avatar?.id ?? this.predictedId;
    if (avatar) world.entities.set(avatar.id, avatar);
    else if (this.predictedId !== undefined && !this.latest?.entities.has(this.predictedId))
      world.entities.delete(this.predictedId);
    return (this.shown = world);
  }

  stats(): MatchStats {
    return {
      delay: this.timeline.delay,
      inputsQueued: this.latest?.inputsQueued ?? 0,
      corrections: this.predictor.corrections,
    };
  }

  /** @internal A shot must follow the input that carries its aim, and the tick that was on screen. */
  send(name: string, fields: Fields): void {
    if (this.isLive() && this.latest && avatarIn(this.latest, this.player)) {
      this.freezeAim();
      this.packets.push([name, fields]);
    } else {
      this.releasePackets();
      this.line.send(name, fields);
    }
  }

  /** @internal Sends the packets that wait for the next input now, with an input made early. */
  flush(): void {
    if (this.packets.length === 0) return;
    const input = this.tick();
    if (input) this.transmit([input]);
    this.releasePackets();
  }

  /** @internal For `reloaded`, and for the `joined` of a resume, which is always a new start. */
  enter(epoch: Epoch, resumed: boolean): void {
    if (!resumed && epoch.epoch === this.replica.epoch.epoch) {
      this.replica.epoch = epoch;
      return;
    }
    this.replica = new Replica(epoch, this.player);
    this.timeline = new Timeline(epoch.schema, epoch.tick_rate, this.rewind);
    this.predictor = new Predictor(1 / epoch.tick_rate);
    this.sent.print = "";
    this.timed = this.aim = undefined;
  }

  /** @internal */
  receive(bytes: Uint8Array): Snapshot | undefined {
    const snapshot = this.replica.apply(bytes);
    if (!snapshot) return undefined;
    this.update();
    this.heardAt = this.updatedAt;
    this.timeline.add(snapshot, this.heardAt);
    const avatar = avatarIn(snapshot, this.player);
    this.predictor.reconcile(
      snapshot,
      avatar,
      avatar && named(this.schema.kinds, avatar.kind),
      this.map,
    );
    this.measure(snapshot);
    if (++this.unacked >= SNAPSHOTS_PER_ACK) this.transmit([]);
    return snapshot;
  }

  /** @internal Makes and sends the inputs that are due. */
  update(): void {
    const now = this.line.now();
    const elapsed = now - this.updatedAt;
    this.updatedAt = now;
    this.timeline.advance(now, elapsed);
    this.predictor.fade(elapsed);
    if (!this.isLive()) {
      this.releasePackets();
      return;
    }
    const most = clamp(CATCH_UP_SECONDS * this.tickRate, 1, MOST_INPUTS_IN_A_MESSAGE - 1);
    const inputs: SentInput[] = [];
    for (
      this.phase += Math.min(elapsed * this.tickRate * this.pace(), most);
      this.phase >= 1;
      this.phase--
    ) {
      const input = this.tick();
      if (input) inputs.push(input);
    }
    if (inputs.length === 0) return;
    this.transmit(inputs);
    this.releasePackets();
  }

  private isLive(): boolean {
    return (
      this.latest !== undefined &&
      this.updatedAt - this.heardAt < SILENCE_SECONDS + this.timeline.delay
    );
  }

  private freezeAim(): void {
    const { yaw, pitch, roll } = this.controls;
    this.aim ??= { yaw, pitch, roll, viewTick: this.timeline.tick };
  }

  private measure({ input, inputAge, inputsQueued }: Snapshot): void {
    const depth =
      this.schema.input === "on_change"
        ? this.predictor.lead - this.line.roundTrip() * this.tickRate
        : inputsQueued - Math.min(inputAge, 1);
    if (input > 0)
      this.queueDepth = mix(
        this.queueDepth,
        depth,
        Math.min(1, SMOOTHING * this.timeline.interval),
      );
    if (!this.timed || input < this.timed.seq) return;
    const shownFor = (input - this.timed.seq + inputAge) / this.tickRate;
    const delay = Math.max(0, this.heardAt - this.timed.at - shownFor);
    this.timeline.inputDelay = mix(this.timeline.inputDelay || delay, delay, 2 * SMOOTHING);
    this.timed = undefined;
  }

  private pace(): number {
    // A held input needs no queue behind it.
    const wanted =
      this.schema.input === "on_change"
        ? 0
        : Math.min(WANTED_QUEUE + this.timeline.jitter, LONGEST_QUEUE);
    // A change of pace shows only after a round trip and a snapshot. Too strong a one would swing.
    const gain = Math.min(
      PACE_GAIN,
      0.5 / (this.timeline.inputDelay * this.tickRate + this.timeline.interval),
    );
    return 1 - clamp(gain * (this.queueDepth - wanted), -PACE_RANGE, PACE_RANGE);
  }

  /** Predicts one tick, and returns its input unless the server holds the same one already. */
  private tick(): SentInput | undefined {
    const { controls, aim, presses } = this;
    const input = rounded({ ...controls, ...aim, fields: { ...controls.fields, ...presses } });
    [this.aim, this.presses] = [undefined, {}];
    const holds = this.schema.input === "on_change" && !this.predictor.reports;
    const print = holds ? JSON.stringify(input) : "";
    if (holds && !aim && print === this.sent.print) {
      this.predictor.step(this.sent.seq, ++this.sent.age, input);
      return undefined;
    }
    const seq = this.sent.seq + 1;
    this.sent = { seq, age: 0, print };
    this.timed ??= { seq, at: this.updatedAt };
    return {
      ...this.predictor.step(seq, 0, input),
      viewTick: Math.max(0, aim?.viewTick ?? this.timeline.tick),
    };
  }

  /** A WebSocket loses nothing, so each input goes once. */
  private transmit(inputs: SentInput[]): void {
    const { epoch, ack } = this.replica;
    this.line.send(
      COMPACT_INPUT,
      encodeInputs(epoch.epoch, ack, this.sent.seq - inputs.length + 1, inputs),
    );
    this.unacked = 0;
  }

  private releasePackets(): void {
    for (const [name, fields] of this.packets.splice(0)) this.line.send(name, fields);
  }
}
