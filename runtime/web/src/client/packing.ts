// MessagePack, as the server and the core take and give it.

import { Decoder, Encoder } from "@msgpack/msgpack";

const PROTO = "__proto__";
/** Stands for it while a map is decoded. No UTF-8 gives a lone surrogate, so no real key is this. */
const STAND_IN = "\ud800";

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder();

function keyOf(key: unknown): string {
  const text = key instanceof Uint8Array ? utf8.decode(key) : String(key);
  return text === PROTO ? STAND_IN : text;
}

/** Takes the keys that the usual one refuses: `__proto__`, true, false, and bytes. */
const anyKeyDecoder = new Decoder({
  mapKeyConverter: keyOf,
  keyDecoder: {
    canBeCached: (size) => size === PROTO.length,
    decode: (bytes, start, size) => keyOf(bytes.subarray(start, start + size)),
  },
});

/** `Object.fromEntries` makes `__proto__` a property like any other, as `JSON.parse` does. */
function withRealKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withRealKeys);
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key === STAND_IN ? PROTO : key,
      withRealKeys(item),
    ]),
  );
}

export function pack(value: unknown): Uint8Array {
  return encoder.encode(value);
}

/** A script's table may have any key, such as a player's name. Throws for damaged bytes. */
export function unpack(bytes: Uint8Array): unknown {
  try {
    return decoder.decode(bytes);
  } catch {
    return withRealKeys(anyKeyDecoder.decode(bytes));
  }
}
