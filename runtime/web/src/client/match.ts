// One player's seat in a room, which is a core and the worlds that are read from it. It has no
// socket and no timer of its own, and outlasts reloads and reconnections.

import {
  core,
  errorOf,
  lend,
  NEWS,
  ORDERED,
  OUTPUTS,
  resultOf,
  type News,
  type Pointer,
} from "./core.js";
import { Frames } from "./frames.js";
import { scaled } from "./geometry.js";
import { IDLE, type Input } from "./input.js";
import { GameMap, type MapDescription } from "./map.js";
import { ServerError, type Emit, type Epoch, type Joined } from "./messages.js";
import { pack, unpack } from "./packing.js";
import type { Fields, Schema } from "./schema.js";
import type { Screen } from "./screens.js";
import type { Snapshot, World } from "./world.js";

/** What a match needs of the world outside. */
export interface Line {
  /** It loses nothing, so nothing has to be repeated. */
  ordered: boolean;
  send(message: Uint8Array, reliable: boolean): void;
  emitted(emit: Emit): void;
  /** Both are in seconds. */
  now(): number;
  roundTrip(): number;
}

export interface MatchStats {
  /** How far in the past other entities are drawn, in seconds. */
  delay: number;
  inputsQueued: number;
  /** How often the server has disagreed with the prediction. */
  corrections: number;
}

const utf8 = new TextEncoder();

export class Match {
  readonly room: string;
  /** A player changed a setting or added a mod, so nothing won here is stored. */
  readonly custom: boolean;
  map = new GameMap();
  /** Those that are showing, lowest first. It is another list after each change. */
  screens: readonly Screen[] = [];
  /** 0 once the match has ended. */
  private handle: Pointer;
  private readonly frames: Frames;
  private epoch: Epoch;
  private newest: Snapshot | undefined;
  /** What is drawn while a new epoch waits for its first snapshot, and after the end. */
  private shown: World;
  private controls: Input = IDLE;
  /** The input fields that the core holds. */
  private held: Fields = {};
  private updatedAt: number;

  /** @internal It waits to be given its `joined`. */
  constructor(
    joined: Joined,
    player: number,
    private readonly line: Line,
  ) {
    this.room = joined.room;
    this.custom = joined.custom ?? false;
    this.epoch = joined;
    this.handle = core().mt_core_create(line.ordered ? ORDERED : 0);
    if (!this.handle) throw new RangeError("the core is out of memory");
    core().mt_core_start(this.handle, player);
    this.frames = new Frames(this.handle);
    const { tick, time } = joined;
    this.shown = {
      tick,
      time,
      entities: new Map(),
      players: new Map(),
      room: {},
      camera: undefined,
    };
    this.updatedAt = line.now();
  }

  get schema(): Schema {
    return this.epoch.schema;
  }

  get tickRate(): number {
    return this.epoch.tick_rate;
  }

  /** The server's last word, with nothing smoothed or predicted. */
  get latest(): Snapshot | undefined {
    return this.newest;
  }

  /** The controls, which hold until they are set again. */
  get input(): Input {
    return this.controls;
  }

  set input(changes: Partial<Input>) {
    this.controls = { ...this.controls, ...changes };
    if (!this.handle) return;
    const { move, yaw, pitch, roll, position, fields } = this.controls;
    // The core clamps each axis by itself, which would turn a longer one.
    const { x, y, z } = scaled(
      move,
      1 / Math.max(1, Math.abs(move.x), Math.abs(move.y), Math.abs(move.z)),
    );
    core().mt_core_steer(this.handle, x, y, z, yaw, pitch, roll);
    core().mt_core_report(this.handle, position?.x ?? NaN, position?.y ?? 0, position?.z ?? 0);
    if (this.hold(fields)) this.freezeAim();
  }

  /** The world to draw now: the avatar a little ahead of the server, and the rest a little behind. */
  view(): World {
    this.update();
    if (this.handle && this.newest)
      this.shown = this.frames.view(this.schema, this.newest) ?? this.shown;
    return this.shown;
  }

  stats(): MatchStats {
    const { delay, corrections } = this.frames;
    return { delay, inputsQueued: this.newest?.inputsQueued ?? 0, corrections };
  }

  /** @internal A shot must follow the input that carries its aim, and the tick that was on screen. */
  send(name: string, fields: Fields): void {
    if (!this.handle) return;
    const message = pack([name, fields]);
    this.check(lend(message, (at, size) => core().mt_core_send(this.handle, at, size)));
    this.freezeAim();
  }

  /** @internal Sends the packets that wait for the next input now, with an input made early. */
  flush(): void {
    if (this.handle) this.check(core().mt_core_flush(this.handle));
    this.drain();
  }

  /** @internal Takes every message, both as it came and decoded. */
  receive(name: unknown, body: unknown, message: Uint8Array): News {
    this.update();
    if (!this.handle) return "spent";
    const news =
      NEWS[
        lend(message, (at, size) => core().mt_core_receive(this.handle, this.updatedAt, at, size))
      ] ?? "spent";
    if (news === "snapshot") {
      this.newest = this.frames.latest(this.schema);
    } else if (news === "message" && name === "mt.map") {
      this.map = new GameMap(body as MapDescription);
    } else if (news === "message" && name === "mt.screens") {
      this.readScreens();
    } else if (news === "message" && (name === "joined" || name === "reloaded")) {
      this.epoch = body as Epoch;
      this.newest = this.frames.latest(this.schema);
      // After a resume they stay until the server has sent them again, so nothing flickers.
      if (!this.schema.screens && this.screens.length > 0) this.screens = [];
      // The core turns away a field that the mode lacks, and the mode may have it now.
      this.held = {};
      this.input = {};
    }
    this.drain();
    return news;
  }

  /** @internal Why the last message was damaged or unplayable. */
  failure(): ServerError {
    return new ServerError("bad_message", errorOf(this.handle));
  }

  /** @internal Makes and sends the inputs that are due. */
  update(now = this.line.now()): void {
    this.updatedAt = now;
    if (this.handle) this.check(core().mt_core_update(this.handle, now, this.line.roundTrip()));
    this.drain();
  }

  /** @internal Frees the core. The last view stays. */
  end(): void {
    core().mt_core_destroy(this.handle);
    this.handle = 0;
  }

  private readScreens(): void {
    this.check(core().mt_core_screens(this.handle));
    this.screens = unpack(resultOf(this.handle)) as Screen[];
  }

  /** The core takes the aim of an action at its next update. In this one, no time passes. */
  private freezeAim(): void {
    this.update(this.updatedAt);
  }

  /** False if nothing has changed. */
  private hold(fields: Fields): boolean {
    const { held } = this;
    this.held = { ...fields };
    const changed = Object.keys({ ...held, ...fields }).filter(
      (name) => fields[name] !== held[name] || typeof fields[name] === "object",
    );
    for (const name of changed)
      lend(utf8.encode(name), (field) =>
        lend(pack(fields[name]), (at, size) =>
          core().mt_core_set_input(this.handle, field, at, size),
        ),
      );
    return changed.length > 0;
  }

  private check(succeeded: number): void {
    if (!succeeded) throw new RangeError(errorOf(this.handle));
  }

  /** A listener may do anything, even end the match. */
  private drain(): void {
    for (let kind; this.handle && (kind = OUTPUTS[core().mt_core_next(this.handle)]);) {
      const bytes = resultOf(this.handle);
      if (kind !== "emit") this.line.send(bytes, kind === "reliable");
      else {
        const [name, args] = unpack(bytes) as [string, unknown[]];
        this.line.emitted({ name, args });
      }
    }
  }
}
