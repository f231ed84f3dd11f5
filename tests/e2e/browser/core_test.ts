// moontick-core.wasm computes what the native core does. See tests/core/vectors.lua.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Chromium } from "./browser.js";
import { Firefox } from "./firefox.js";
import { ROOT } from "./server.js";

const build = process.env.MOONTICK ? dirname(process.env.MOONTICK) : join(ROOT, "build");
const wasm = readFileSync(join(build, "moontick-core.wasm"));
const expected = readFileSync(join(ROOT, "tests/core/vectors.txt"), "utf8");
const vectors = {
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
async function probe({ base64, source }: typeof vectors): Promise<string> {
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

void test("the core is at most 200 KB gzipped, and imports only what unwinds errors", () => {
  assert.ok(gzipSync(wasm).length <= 200_000, `${gzipSync(wasm).length} bytes`);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  assert.deepEqual(imports.map(({ name }) => name).sort(), ["attempt", "unwind"]);
});

void test("the same bits in Node", async () => {
  assert.equal(await probe(vectors), expected);
});

void test("the same bits in Chromium", async (context) => {
  const browser = await Chromium.launch();
  context.after(() => browser.close());
  assert.equal(await (await browser.open("about:blank")).evaluate(probe, vectors), expected);
});

void test("the same bits in Firefox", async (context) => {
  const browser = await Firefox.launch();
  context.after(() => browser.close());
  assert.equal(await (await browser.open("about:blank")).evaluate(probe, vectors), expected);
});
