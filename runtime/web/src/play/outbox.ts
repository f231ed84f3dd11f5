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
/** By count and not by age, since a resume can deliver a line long after it was sent. */
const MOST_REMEMBERED = 32;

export class Outbox {
  readonly waiting: Line[] = [];
  private sent: { line: Line; at: number }[] = [];
  private waitingSince = -Infinity;
  private doubtful: Line[] = [];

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
    if (!line || time - this.waitingSince < 1 / (line.packet.rate ?? Infinity) + RATE_MARGIN)
      return;
    this.waiting.shift();
    this.waitingSince = time;
    this.sent = [...this.sent, { line, at: time }].slice(-MOST_REMEMBERED);
    this.send(line.packet.name, line.fields);
  }

  /** The room found a line too early. Of several that reach it at once, it refuses the last ones. */
  retry(name: string | undefined, time: number): void {
    const refused = this.sent.filter(({ line }) => line.packet.name === name).at(-1);
    if (!refused) return;
    this.sent = this.sent.filter((each) => each !== refused);
    this.waiting.unshift(refused.line);
    this.waitingSince = time; // more refusals may follow
  }

  dropped(time: number): void {
    this.doubtful = this.sent.filter(({ at }) => time - at < DOUBT_SECONDS).map(({ line }) => line);
  }

  /** Those sent just before the connection last dropped. */
  takeDoubtful(): Line[] {
    return this.doubtful.splice(0);
  }
}
