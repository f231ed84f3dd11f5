// Runs tests/core/vectors.lua in moontick-core.wasm, under Node or in a browser.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./server.js";

const build = process.env.MOONTICK ? dirname(process.env.MOONTICK) : join(ROOT, "build");
export const wasm = readFileSync(join(build, "moontick-core.wasm"));
export const expected = readFileSync(join(ROOT, "tests/core/vectors.txt"), "utf8");
export const vectors = {
  base64: wasm.toString("base64"),
  source: readFileSync(join(ROOT, "tests/core/vectors.lua"), "utf8"),
};

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  mt_core_attempt(call: number): void;
  mt_core_probe(source: number, out: number, capacity: number): number;
}

/** Browsers are sent this function's text, so it uses nothing from outside itself. */
export async function probe({ base64, source }: typeof vectors): Promise<string> {
  const capacity = 1 << 16;
  const unwinding = new Error("a Lua error");
  const moontick = {
    attempt(call: number): void {
      try {
        core.mt_core_attempt(call);
      } catch (thrown) {
        if (thrown !== unwinding) throw thrown;
      }
    },
    unwind(): never {
      throw unwinding;
    },
  };
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const { instance } = await WebAssembly.instantiate(bytes, { moontick });
  const core = instance.exports as unknown as Exports;
  core._initialize();
  const [text, out] = [core.malloc(capacity), core.malloc(capacity)];
  new Uint8Array(core.memory.buffer).set(new TextEncoder().encode(`${source}\0`), text);
  core.mt_core_probe(text, out, capacity);
  const result = new Uint8Array(core.memory.buffer, out, capacity);
  return new TextDecoder().decode(result.subarray(0, result.indexOf(0)));
}
