// A Match in a real room, across the simulated link of docs/netcode.md and on its clock.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { avatarIn, type Emit, type Entity } from "../../../runtime/web/src/client/index.js";
import { Match } from "../../../runtime/web/src/client/match.js";
import type { Joined } from "../../../runtime/web/src/client/messages.js";
import { pack, unpack } from "../../../runtime/web/src/client/packing.js";

export const FRAME_SECONDS = 0.007;
const PIPE = join(dirname(process.env.MOONTICK ?? "build/moontick"), "netsim_pipe");
const PLAYER = 1;

export interface LinkOptions {
  /** The same lag, with no jitter and no loss. */
  clean?: boolean;
  /** Everything that the client sends is reliable, as on a WebSocket. */
  ordered?: boolean;
  /** Errors in the scripts are expected. */
  faults?: boolean;
}

export class Netsim {
  readonly emits: Emit[] = [];
  /** While set, the client is given no snapshots, as in a paused room. */
  deaf = false;
  bytesSent = 0;
  private joined: Match | undefined;
  private now = 1000;
  private commands = "";
  private readonly child;
  private readonly lines;

  private constructor(private readonly options: LinkOptions) {
    this.child = spawn(
      PIPE,
      (["clean", "faults"] as const).filter((flag) => options[flag]),
      {
        stdio: ["pipe", "pipe", "inherit"],
      },
    );
    this.lines = createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  /** Runs `play` once the player has been in a room of this init.lua or folder for a while. */
  static async run(
    mode: string | { folder: string },
    options: LinkOptions,
    play: (sim: Netsim) => Promise<void>,
  ) {
    const sim = new Netsim(options);
    try {
      if (typeof mode === "string") sim.load(mode);
      else sim.command("folder", mode.folder);
      sim.command("reliable", pack(["join_room", { room: "0" }]));
      await sim.pass(4);
      await play(sim);
    } finally {
      sim.child.stdin.end();
      sim.joined?.end();
    }
  }

  get match(): Match {
    assert(this.joined);
    return this.joined;
  }

  /** As it is drawn now: the avatar, or else the first of a kind. */
  drawn(kind?: string): Entity {
    const world = this.match.view();
    const entity = kind
      ? [...world.entities.values()].find((each) => each.kind === kind)
      : avatarIn(world, PLAYER);
    assert(entity, `no ${kind ?? "avatar"} is in view`);
    return entity;
  }

  load(lua: string): void {
    this.command("load", lua);
  }

  eval(lua: string): void {
    this.command("eval", lua);
  }

  async pass(seconds: number, onFrame?: (frame: number) => void): Promise<void> {
    for (let frame = 0; frame < seconds / FRAME_SECONDS; frame++) {
      this.child.stdin.write(`${this.commands}frame \n`);
      this.commands = "";
      const line = await this.lines.next();
      assert(!line.done, "the room has failed");
      this.now += FRAME_SECONDS;
      for (const hex of line.value.split(" ").slice(0, -1)) this.receive(Buffer.from(hex, "hex"));
      this.joined?.update();
      onFrame?.(frame);
    }
  }

  private command(name: string, data: string | Uint8Array): void {
    this.commands += `${name} ${Buffer.from(data).toString("hex")}\n`;
  }

  private receive(message: Uint8Array): void {
    const [name, body] = unpack(message) as unknown[];
    if (name === "joined") this.joined = this.start(body as Joined);
    if (!(this.deaf && typeof name === "number"))
      assert.doesNotMatch(this.joined?.receive(name, body, message) ?? "", /damaged|unplayable/);
  }

  private start(joined: Joined): Match {
    const { ordered = false } = this.options;
    return new Match(joined, PLAYER, {
      ordered,
      now: () => this.now,
      roundTrip: () => 0.15,
      emitted: (emit) => this.emits.push(emit),
      send: (message, reliable) => {
        this.bytesSent += message.length;
        this.command(reliable || ordered ? "reliable" : "unreliable", message);
      },
    });
  }
}

export function near(actual: number | undefined, expected: number, tolerance = 0.002): void {
  assert(
    Math.abs((actual ?? NaN) - expected) <= tolerance,
    `${String(actual)} should be ${expected}`,
  );
}
