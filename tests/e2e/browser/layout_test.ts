// Every bundled game, at three sizes, with a touch screen's controls and the help open.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { Chromium, leaveUnpainted } from "./browser.js";
import { IN_A_MATCH, IN_THE_LOBBY, layoutFaults, SIZES } from "./rectangles.js";
import { cleanUp, ROOT, Server } from "./server.js";

/** A tablet, and a small phone on its side. */
const TIGHT_SIZES = [
  { width: 768, height: 1024 },
  { width: 667, height: 375 },
];

async function faultsAtEachSize(
  page: Page,
  rules: typeof IN_A_MATCH,
  sizes = SIZES,
): Promise<string[]> {
  const faults = [];
  for (const size of sizes) {
    await page.setViewportSize(size);
    const found = await page.evaluate(layoutFaults, rules);
    faults.push(...found.map((fault) => `at ${size.width}: ${fault}`));
  }
  return faults;
}

describe("the play page's layout", () => {
  let server: Server;
  let chromium: Chromium;
  let page: Page;
  before(async () => {
    const games = [join(ROOT, "scripts/game"), join(ROOT, "examples/mods/eights")];
    [server, chromium] = await Promise.all([
      Server.start(...games, "--limit", "rooms_per_minute=100", "--limit", "joins_per_minute=100"),
      Chromium.launch(),
    ]);
    page = await chromium.open("about:blank", { touch: true, frameMilliseconds: 100 });
    await leaveUnpainted(page);
    await page.goto(server.url);
  });
  afterEach(() => assert.deepEqual(chromium.errors, []));
  after(() => chromium.close().finally(cleanUp));

  it("keeps every game's panels apart, and its controls large and in sight", async () => {
    await page.locator(".mode").first().waitFor();
    const titles = await page.locator(".mode strong").allTextContents();
    assert(titles.length >= 8 && titles.includes("Blindspot"), titles.join());
    const faults = [];
    for (const [index, title] of titles.entries()) {
      await page.locator(".mode").nth(index).dispatchEvent("click");
      const play = page.locator(".detail", { hasText: title }).locator(".play");
      await play.dispatchEvent("click");
      await page.locator(".game [data-me=true]").first().waitFor({ state: "attached" });
      // Its map is too small to get one unasked on a wide screen.
      const asked = title === "Blindspot" ? [".minimap"] : [];
      for (const selector of asked) await page.locator(selector).waitFor();
      const rules = { ...IN_A_MATCH, inSight: [...IN_A_MATCH.inSight, ...asked] };
      faults.push(...(await faultsAtEachSize(page, rules)).map((it) => `${title} ${it}`));
      if (title === "Blindspot") {
        const tops = await page
          .locator(".chip.score")
          .evaluateAll((chips) => chips.map((chip) => chip.getBoundingClientRect().top));
        assert.deepEqual(tops, [tops[0], tops[0]], "the two teams' scores are on one line");
      }
      // The last size is a phone's, where there is no scoreboard.
      if (title === "Space")
        assert.match(await page.locator(".own-score").innerText(), /^score\s+0$/i);
      await page.getByRole("button", { name: "Leave", exact: true }).dispatchEvent("click");
    }
    assert.deepEqual(faults, []);
  });

  for (const [mode, bots, scores, sizes] of [
    ["space", 0, ".scoreboard, .scoreboard .clip", [...SIZES, ...TIGHT_SIZES]],
    ["kings", 4, ".scoreboard thead", [{ width: 360, height: 640 }]],
  ] as const)
    it(`keeps a notice and the buttons of ${mode} in sight beside the whole scoreboard`, async () => {
      const room = await server.open(mode, bots ? { bots } : {});
      await page.goto(`${server.url}/#room=${room}`);
      await page.locator("[data-invited=true] button").dispatchEvent("click");
      await page.getByRole("button", { name: "Scores" }).dispatchEvent("click");
      await page.locator(".sheet.full [data-me=true]").waitFor();
      await server.api("POST", `rooms/${room}/pause`);
      await page.getByText("This room is paused").waitFor();
      const rules = { ...IN_A_MATCH, inSight: [...IN_A_MATCH.inSight, ".toast", scores] };
      assert.deepEqual(await faultsAtEachSize(page, rules, [...sizes]), []);
      await page.goBack();
    });

  it("keeps Play, an invitation and a wrong password's message in sight", async () => {
    await page.locator(".mode").first().waitFor();
    assert.deepEqual(await faultsAtEachSize(page, IN_THE_LOBBY), []);
    await page.locator(".mode").last().click();
    assert.deepEqual(
      await page.evaluate(layoutFaults, { ...IN_THE_LOBBY, inSight: [".play"] }),
      [],
    );

    await page.locator(".mode").first().click();
    await page.goto(`${server.url}/#room=${await server.open("space", { password: "sesame" })}`);
    await page.getByLabel("Room password").fill("barley");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").waitFor();
    const inSight = [".play", "[data-invited=true]", "[role=alert]"];
    assert.deepEqual(await faultsAtEachSize(page, { ...IN_THE_LOBBY, inSight }), []);
  });
});
