// The bit stream of the compact form, and its units (docs/protocol.md). Numbers pass 32 bits, so
// this uses arithmetic where shifts would be usual.

import { TURN } from "./geometry.js";

export const STEPS_PER_UNIT = 1024;
export const STEPS_PER_RADIAN = 65536 / TURN;

const LONG_NUMBER = 15;
const MOST_BITS = 53;

/** Brings a whole number between -32768 and 32767. */
export function wrap(value: number): number {
  return (value << 16) >> 16;
}

/** Throws a RangeError on reading past the end. */
export class BitReader {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  bits(count: number): number {
    if (this.at + count > this.bytes.length * 8) throw new RangeError("the message is cut short");
    let value = 0;
    for (let weight = 1; count > 0;) {
      const skip = this.at & 7;
      const take = Math.min(8 - skip, count);
      value += (((this.bytes[this.at >> 3] ?? 0) >> skip) & ((1 << take) - 1)) * weight;
      weight *= 1 << take;
      this.at += take;
      count -= take;
    }
    return value;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  number(): number {
    let length = this.bits(4);
    if (length === LONG_NUMBER) length += this.bits(6);
    if (length > MOST_BITS) throw new RangeError("a number is too long");
    return length === 0 ? 0 : 2 ** (length - 1) + this.bits(length - 1);
  }

  signed(): number {
    const value = this.number();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  blob(): Uint8Array {
    const size = this.number();
    if (size > this.bytes.length) throw new RangeError("the message is cut short");
    return new Uint8Array(size).map(() => this.bits(8));
  }

  nextId(previous: number): number {
    return previous + (this.flag() ? 1 : this.number());
  }
}

export class BitWriter {
  private readonly bytes: number[] = [];
  private at = 0;

  bits(value: number, count: number): void {
    for (let bit = 0; bit < count; bit++, this.at++) {
      const index = this.at >> 3;
      this.bytes[index] =
        (this.bytes[index] ?? 0) | ((Math.floor(value / 2 ** bit) % 2) << (this.at & 7));
    }
  }

  flag(value: boolean): void {
    this.bits(Number(value), 1);
  }

  number(value: number): void {
    const length = value === 0 ? 0 : value.toString(2).length;
    this.bits(Math.min(length, LONG_NUMBER), 4);
    if (length >= LONG_NUMBER) this.bits(length - LONG_NUMBER, 6);
    this.bits(value, length - 1);
  }

  signed(value: number): void {
    this.number(value < 0 ? -2 * value - 1 : 2 * value);
  }

  blob(bytes: Uint8Array): void {
    this.number(bytes.length);
    for (const byte of bytes) this.bits(byte, 8);
  }

  finish(): Uint8Array {
    return Uint8Array.from(this.bytes);
  }
}
