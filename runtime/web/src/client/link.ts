// A WebSocket that carries messages and dials again when it drops: first where it was, then at the
// address that it was given, then at the other nodes that it has heard of.

import type { NodeAddress, Part } from "./messages.js";
import { pack, unpack } from "./packing.js";

export interface LinkListener {
  /** Runs before each dial, which waits for it, and counts as failed if it throws. */
  prepare(): Promise<void>;
  opened(): void;
  received(name: unknown, body: unknown, message: Uint8Array): void;
  dropped(): void;
}

interface Pong {
  time: number;
  paused?: boolean;
}

/** Bytes and snapshots are a second's worth; `roundTrip` is in seconds. */
export interface Traffic {
  roundTrip: number;
  bytesIn: number;
  bytesOut: number;
  snapshots: number;
}

const FIRST_WAIT_SECONDS = 0.25;
const LONGEST_WAIT_SECONDS = 2;
/** Beats are a second apart. Counting them, not time, forgives a tab that the browser put to sleep. */
const SILENT_BEATS = 5;

export const now = () => performance.now() / 1000;

/** Node has a WebSocket of its own only from version 22. */
async function socketClass(): Promise<typeof WebSocket> {
  return typeof WebSocket === "function"
    ? WebSocket
    : ((await import("ws")).WebSocket as unknown as typeof WebSocket);
}

export class Link {
  /** What the last `mt.pong` said of the player's room. */
  paused = false;
  traffic: Traffic = { roundTrip: 0, bytesIn: 0, bytesOut: 0, snapshots: 0 };
  peers: NodeAddress[] = [];
  private current: string;
  private socket: WebSocket | undefined;
  /** Aborts to silence the current socket, or the wait for the next. */
  private attempt = new AbortController();
  private failures = 0;
  private silence = 0;
  /** Of a large message, so far. */
  private parts: Uint8Array[] = [];
  private counts = { since: now(), bytesIn: 0, bytesOut: 0, snapshots: 0 };
  private readonly heart: ReturnType<typeof setInterval>;

  /** Throws a TypeError for what is not a WebSocket's address. */
  constructor(
    private readonly first: string,
    private readonly listener: LinkListener,
  ) {
    if (!/^wss?:$/.test(new URL(first).protocol))
      throw new TypeError(`"${first}" should look like ws://host:7780/ws`);
    this.current = first;
    this.heart = setInterval(() => this.beat(), 1000);
    this.dial(0);
  }

  get address(): string {
    return this.current;
  }

  /** Lost if the socket isn't open. */
  send(name: string, body: unknown): void {
    this.sendPacked(pack([name, body]));
  }

  sendPacked(bytes: Uint8Array): void {
    this.counts.bytesOut += bytes.length;
    this.socket?.send(bytes);
  }

  /** The server has taken us in, so this address is good, and the next drop is a new one. */
  settle(): void {
    this.failures = 0;
    this.send("mt.ping", { time: now() });
  }

  /** Starts again, here or at another node. */
  redial(node?: NodeAddress): void {
    if (node) this.current = this.addressOf(node);
    this.dial(0);
  }

  /** Gives up on this socket, as if it had closed. */
  drop(): void {
    const wait = Math.min(FIRST_WAIT_SECONDS * 2 ** this.failures, LONGEST_WAIT_SECONDS);
    if (this.failures++ > 0) {
      const known = [...new Set([this.first, ...this.peers.map((peer) => this.addressOf(peer))])];
      this.current = known[(known.indexOf(this.current) + 1) % known.length] ?? this.first;
    }
    // Everyone drops at once when a server restarts. They shouldn't all come back at once.
    this.dial(wait * (0.5 + Math.random() / 2));
    this.listener.dropped();
  }

  close(): void {
    clearInterval(this.heart);
    this.attempt.abort();
  }

  private addressOf({ host, http_port }: NodeAddress): string {
    const address = new URL(this.first);
    address.hostname = host.includes(":") ? `[${host}]` : host;
    address.port = String(http_port);
    return address.href;
  }

  private dial(wait: number): void {
    this.attempt.abort();
    const { signal } = (this.attempt = new AbortController());
    this.silence = 0;
    this.parts = [];
    const timer = setTimeout(() => {
      this.open(signal).catch(() => {
        if (!signal.aborted) this.drop();
      });
    }, wait * 1000);
    signal.addEventListener("abort", () => clearTimeout(timer));
  }

  private async open(signal: AbortSignal): Promise<void> {
    const [Socket] = await Promise.all([socketClass(), this.listener.prepare()]);
    if (signal.aborted) return;
    const socket = new Socket(this.current);
    socket.binaryType = "arraybuffer";
    // An error is followed by a close, but `ws` throws one that nobody listens for.
    socket.onerror = () => undefined;
    socket.onclose = () => this.drop();
    socket.onmessage = ({ data }) => this.read(new Uint8Array(data as ArrayBuffer));
    socket.onopen = () => {
      this.socket = socket;
      this.listener.opened();
    };
    signal.addEventListener("abort", () => {
      this.socket = undefined;
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    });
  }

  private read(bytes: Uint8Array): void {
    this.silence = 0;
    this.counts.bytesIn += bytes.length;
    this.take(bytes);
  }

  private takePart({ data, last }: Part): void {
    this.parts.push(data);
    if (!last) return;
    const whole = new Uint8Array(this.parts.reduce((size, part) => size + part.length, 0));
    let at = 0;
    for (const part of this.parts.splice(0)) {
      whole.set(part, at);
      at += part.length;
    }
    this.take(whole);
  }

  private take(bytes: Uint8Array): void {
    let message: unknown;
    try {
      message = unpack(bytes);
    } catch {
      // No Moontick server sent that. What follows may still be good.
      return;
    }
    if (!Array.isArray(message)) return;
    const [name, body = {}] = message as unknown[];
    if (typeof name === "number") this.counts.snapshots++;
    if (name === "mt.pong") this.takePong(body as Pong);
    else if (name === "mt.part") this.takePart(body as Part);
    else this.listener.received(name, body, bytes);
  }

  private takePong({ time, paused = false }: Pong): void {
    this.traffic.roundTrip = now() - time;
    this.paused = paused;
  }

  private beat(): void {
    const { since, bytesIn, bytesOut, snapshots } = this.counts;
    const seconds = now() - since;
    this.traffic = {
      ...this.traffic,
      bytesIn: bytesIn / seconds,
      bytesOut: bytesOut / seconds,
      snapshots: snapshots / seconds,
    };
    this.counts = { since: now(), bytesIn: 0, bytesOut: 0, snapshots: 0 };
    if (++this.silence > SILENT_BEATS) this.drop();
    else this.send("mt.ping", { time: now() });
  }
}
