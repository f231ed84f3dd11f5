// How much of a 60 Hz frame the play page's scripts take, in a room of 100 players who are all on
// the screen, moving, shooting and scoring. Fails if it is more than the whole of one.
//
// Script time is the browser's own count, in CPU time, of everything that the page runs. What is
// run per snapshot or per second is charged to 60 frames a second, however few this machine paints.

import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Chromium } from "./browser.js";
import { HERE, Server } from "./server.js";

const PLAYERS = 100;
const WARM_UP_MILLISECONDS = 4000;
const MEASURED_MILLISECONDS = 10_000;
const BUDGET_MILLISECONDS = 1000 / 60;

interface TraceEvent {
  name: string;
  /** CPU microseconds. */
  tdur?: number;
  ts: number;
  dur?: number;
}

/** Frame callbacks, and all other scripts: CPU milliseconds of each outermost call. */
function split(events: TraceEvent[]): { frames: number[]; others: number[] } {
  const calls = events.filter(({ name }) =>
    ["FireAnimationFrame", "FunctionCall", "RunMicrotasks"].includes(name),
  );
  const [frames, others]: [number[], number[]] = [[], []];
  let end = 0;
  for (const { name, ts, dur = 0, tdur = 0 } of calls.sort(
    (a, b) => a.ts - b.ts || (b.dur ?? 0) - (a.dur ?? 0),
  )) {
    if (ts < end) continue;
    end = ts + dur;
    (name === "FireAnimationFrame" ? frames : others).push(tdur / 1000);
  }
  return { frames: frames.sort((a, b) => a - b), others };
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const server = await Server.start(join(HERE, "crowd"));
const chromium = await Chromium.launch();
const room = await server.open("crowd", { bots: PLAYERS - 1 });
const page = await chromium.join(server, room, "Ada", {
  viewport: { width: 1280, height: 720 },
  frameMilliseconds: 0,
});
await page.getByText(`${PLAYERS} players`).waitFor();
await page.mouse.move(800, 300);
await pause(WARM_UP_MILLISECONDS);

const browser = page.context().browser();
await browser?.startTracing(page, { categories: ["devtools.timeline", "v8.execute"] });
await pause(MEASURED_MILLISECONDS);
const { traceEvents } = JSON.parse(String(await browser?.stopTracing())) as {
  traceEvents: TraceEvent[];
};
await chromium.closePages();
await chromium.close();
await server.program.stop();

const { frames, others } = split(traceEvents);
const between = sum(others) / (MEASURED_MILLISECONDS / BUDGET_MILLISECONDS);
const at = (part: number) => frames[Math.floor(part * frames.length)] ?? NaN;
const share = (at(0.95) + between) / BUDGET_MILLISECONDS;
console.log(`${PLAYERS} players, ${frames.length} frames in ${MEASURED_MILLISECONDS / 1000} s`);
console.log(
  `a frame's script: ${at(0.5).toFixed(2)} ms at the median, ${at(0.95).toFixed(2)} ms at the 95th percentile`,
);
console.log(`between frames:   ${between.toFixed(2)} ms a frame`);
console.log(
  `together:         ${(100 * share).toFixed(0)}% of a 60 Hz frame, at the 95th percentile`,
);
process.exitCode = share <= 1 ? 0 : 1;
