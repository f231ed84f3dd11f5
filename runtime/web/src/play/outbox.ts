// What the player has typed and sent. A line waits here for the connection and for its packet's
// rate, since one that is refused or dropped would have to be typed again.

import type { Fields, Packet } from "../client/schema.js";
import { withSource } from "./choices.js";

export interface Line {
  packet: Packet;
  fields: Fields;
  text: string;
}

/** Seconds on top of the rate's interval, so that jitter doesn't trip it. */
const RATE_MARGIN = 0.05;
/** A line sent this shortly before a drop was noticed may have gone into a dead socket. */
const DOUBT_SECONDS = 7;

export class Outbox {
  readonly waiting: Line[] = [];
  private sent: { line: Line; at: number }[] = [];

  constructor(private readonly send: (name: string, fields: Fields) => void) {}

  /** False if it holds no text, and so needn't wait. */
  add(packet: Packet, fields: Fields): boolean {
    const texts = withSource(packet, "text").map((field) => fields[field.name]);
    const text = texts.filter((it) => typeof it === "string").join(" ");
    if (text) this.waiting.push({ packet, fields, text });
    return text !== "";
  }

  /** Call it only while the room can take a line. `time` is in seconds. */
  flush(time: number): void {
    const [line] = this.waiting;
    const last = this.sent.at(-1)?.at ?? -Infinity;
    const ready = !line || time - last >= 1 / (line.packet.rate ?? Infinity) + RATE_MARGIN;
    if (!ready) return;
    this.sent = this.sent.filter(({ at }) => time - at < DOUBT_SECONDS);
    if (!line) return;
    this.waiting.shift();
    this.sent.push({ line, at: time });
    this.send(line.packet.name, line.fields);
  }

  /** The room found the last line of that packet too early. */
  retry(name: string | undefined): void {
    const last = this.sent.at(-1)?.line;
    if (last && last.packet.name === name && !this.waiting.includes(last))
      this.waiting.unshift(last);
  }

  /** Those sent just before the connection dropped. */
  takeDoubtful(): Line[] {
    return this.sent.splice(0).map(({ line }) => line);
  }
}
