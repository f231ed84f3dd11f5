// MessagePack, as the core takes and gives it.

import { decode, Encoder } from "@msgpack/msgpack";

const encoder = new Encoder({ ignoreUndefined: true });

export function pack(value: unknown): Uint8Array {
  return encoder.encode(value);
}

/** A script's table may have a key that an object can't, such as `__proto__`. It then reads as nil. */
export function unpack(bytes: Uint8Array): unknown {
  try {
    return decode(bytes);
  } catch {
    return undefined;
  }
}
