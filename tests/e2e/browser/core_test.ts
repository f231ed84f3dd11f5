// moontick-core.wasm computes what the native core does. firefox_test.ts has that browser's turn.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Chromium } from "./browser.js";
import { expected, probe, vectors, wasm } from "./vectors.js";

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
