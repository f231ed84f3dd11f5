// An object's numbered values in the compact form, and what they mean.

import { decode } from "@msgpack/msgpack";
import type { BitReader } from "./bits.js";
import { clamp } from "./geometry.js";
import type { Field, Fields } from "./schema.js";

export const ENTITY_CELL = {
  owner: 0,
  isAvatar: 1,
  parent: 2,
  speed: 3,
  radius: 4,
  teleports: 5,
  vx: 6,
  vy: 7,
  vz: 8,
  anchorTime: 9,
} as const;
export const PLAYER_CELL = { name: 0, connected: 1, isBot: 2 } as const;
const FIRST_DECLARED_CELL = 16;
const STEPPED_TYPES = ["float", "angle", "vec3", "quat"];

/** A script's table may have a key that an object can't, such as `__proto__`. It then reads as nil. */
function decoded(bytes: Uint8Array): unknown {
  try {
    return decode(bytes);
  } catch {
    return null;
  }
}

/** Turns counts of a field's `step` back into numbers. */
function unstepped(field: Field, value: unknown): unknown {
  const { step, min = -Infinity, max = Infinity } = field;
  if (!step || !STEPPED_TYPES.includes(field.type)) return value;
  if (Array.isArray(value)) return value.map((item) => unstepped(field, item));
  return typeof value === "number" ? clamp(value * step, min, field.list ? Infinity : max) : value;
}

export class Cells {
  /** Replaced, never changed, so that older worlds keep theirs. */
  fields: Fields = {};
  private readonly builtIn: unknown[] = [];

  number(cell: number): number | undefined {
    const value = this.builtIn[cell];
    return typeof value === "number" ? value : undefined;
  }

  text(cell: number): string {
    const value = this.builtIn[cell];
    return typeof value === "string" ? value : "";
  }

  flag(cell: number): boolean {
    return this.builtIn[cell] === true;
  }

  read(reader: BitReader, declared: readonly Field[] = []): void {
    const changes: Fields = {};
    for (let index = -1, gap; (gap = reader.number()) !== 0;) {
      index += gap;
      const blob = reader.blob();
      const field = declared[index - FIRST_DECLARED_CELL];
      if (field) changes[field.name] = unstepped(field, decoded(blob));
      else if (index < FIRST_DECLARED_CELL) this.builtIn[index] = decode(blob);
    }
    if (Object.keys(changes).length === 0) return;
    this.fields = Object.fromEntries(
      Object.entries({ ...this.fields, ...changes }).filter(([, value]) => value !== null),
    );
  }
}
