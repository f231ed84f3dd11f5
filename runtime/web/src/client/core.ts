// moontick-core.wasm, which is the C client's own decoding, pacing, prediction and interpolation.
// moontick_core.h says what each call does. All the cores of a program share one instance.

import wasm from "moontick-core.wasm";

/** An address in the instance's memory. */
export type Pointer = number;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): Pointer;
  free(block: Pointer): void;
  mt_core_attempt(call: Pointer): void;

  mt_core_create(flags: number): Pointer;
  mt_core_destroy(core: Pointer): void;
  mt_core_error(core: Pointer): Pointer;
  mt_core_start(core: Pointer, player: number): void;
  mt_core_receive(core: Pointer, now: number, message: Pointer, size: number): number;
  mt_core_update(core: Pointer, now: number, roundTrip: number): number;
  mt_core_steer(core: Pointer, ...moveAndAngles: number[]): void;
  mt_core_set_input(core: Pointer, field: Pointer, value: Pointer, size: number): number;
  mt_core_report(core: Pointer, x: number, y: number, z: number): void;
  mt_core_send(core: Pointer, message: Pointer, size: number): number;
  mt_core_flush(core: Pointer): number;
  mt_core_next(core: Pointer): number;
  mt_core_bytes(core: Pointer): Pointer;
  mt_core_size(core: Pointer): number;
  mt_core_latest(core: Pointer): Pointer;
  mt_core_view(core: Pointer): Pointer;
  mt_core_entity_fields(core: Pointer, id: number, revision: number): number;
  mt_core_player_fields(core: Pointer, id: number): number;
  mt_core_room_fields(core: Pointer): number;
  mt_core_player_name(core: Pointer, id: number): Pointer;
  mt_core_screens(core: Pointer): number;
  mt_core_map_create(description: Pointer, size: number): Pointer;
  mt_core_map_destroy(map: Pointer): void;
  mt_core_move(mover: number, map: Pointer, step: Pointer): void;
}

export const ORDERED = 1;
export const NEWS = ["message", "snapshot", "spent", "damaged", "unplayable"] as const;
export const OUTPUTS = [undefined, "reliable", "unreliable", "emit"] as const;
export type News = (typeof NEWS)[number];

let instance: Exports | undefined;

function instantiate(): Exports {
  // WebAssembly has no longjmp, so Lua's errors unwind through JavaScript.
  const unwinding = new Error("a Lua error");
  const moontick = {
    attempt(call: Pointer) {
      try {
        exports.mt_core_attempt(call);
      } catch (thrown) {
        if (thrown !== unwinding) throw thrown;
      }
    },
    unwind() {
      throw unwinding;
    },
  };
  const exports = new WebAssembly.Instance(new WebAssembly.Module(wasm), { moontick })
    .exports as unknown as Exports;
  exports._initialize();
  return exports;
}

/** It is compiled when it is first needed. */
export function core(): Exports {
  return (instance ??= instantiate());
}

/** Any call may move the memory, so everything that is read from it is a copy. */
function memoryAt(address: Pointer, size?: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(core().memory.buffer, address >>> 0, size);
}

export function copyDoubles(address: Pointer, count: number, into: Float64Array): Float64Array {
  into.set(new Float64Array(core().memory.buffer, address >>> 0, count));
  return into;
}

export function textAt(address: Pointer): string {
  const rest = memoryAt(address);
  return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
}

export function resultOf(handle: Pointer): Uint8Array {
  return memoryAt(core().mt_core_bytes(handle), core().mt_core_size(handle)).slice();
}

export function errorOf(handle: Pointer): string {
  return textAt(core().mt_core_error(handle));
}

/** Lends the core a copy of the bytes, followed by a zero, for the length of a call. */
export function lend<T>(bytes: Uint8Array, call: (address: Pointer, size: number) => T): T {
  const address = core().malloc(bytes.length + 1);
  if (!address) throw new RangeError("the core is out of memory");
  try {
    const block = memoryAt(address, bytes.length + 1);
    block.set(bytes);
    block[bytes.length] = 0;
    return call(address, bytes.length);
  } finally {
    core().free(address);
  }
}
