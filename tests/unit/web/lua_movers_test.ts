// Movers in Lua, predicted by the library on the simulated link.

import assert from "node:assert/strict";
import { join } from "node:path";
import { it } from "node:test";
import { FRAME_SECONDS, near, Netsim } from "./netsim.js";

const HOPPER = { folder: join(process.env.MOONTICK_ROOT ?? ".", "tests/e2e/engines/hopper") };
const EVENTS = ["jumped", "flipped", "kicked", "dashed", "landed"].map((name) => `climb.${name}`);

/** The game as it ships, in one long round, with a count of what the server's mover emits. */
const CLIMB = `
  game.extend("climb")
  game.settings { round_time = 3600 }
  for _, name in ipairs { "${EVENTS.join('", "')}" } do
    game.room_fields { [name] = "u32" }
    game.on(name, function() room[name] = room[name] + 1 end)
  end`;

/** Turns, jumps and dashes at random. Returns by how many each event was heard too often. */
async function scramble(sim: Netsim, seconds: number): Promise<number[]> {
  let seed = 1;
  const chance = (oneIn: number) => (seed = (seed * 48271) % 2147483647) % oneIn === 0;
  let [x, jump] = [1, false];
  await sim.pass(3);
  await sim.pass(seconds, () => {
    if (chance(72)) x = -x;
    if (chance(24)) jump = !jump;
    sim.match.input = { move: { x, y: 0, z: 0 }, fields: { jump, dash: chance(144) } };
  });
  sim.match.input = { move: { x: 0, y: 0, z: 0 }, fields: {} };
  await sim.pass(3);
  assert(sim.emits.length > seconds);
  const { room } = sim.match.view();
  return EVENTS.map(
    (event) => sim.emits.filter(({ name }) => name === event).length - Number(room[event]),
  );
}

it("never corrects a climber on a clean line, and hears each event once", () =>
  Netsim.run(CLIMB, { clean: true, ordered: true }, async (sim) => {
    assert.deepEqual(await scramble(sim, 15), [0, 0, 0, 0, 0]);
    assert.equal(sim.match.stats().corrections, 0);
  }));

it("corrects a climber on at most 1% of ticks on a bad link, and misses no event", (test) =>
  Netsim.run(CLIMB, {}, async (sim) => {
    const extras = await scramble(sim, 40);
    const { corrections } = sim.match.stats();
    test.diagnostic(`${corrections} of 2400 ticks corrected; wrong guesses: ${extras.join()}`);
    assert(corrections <= 24);
    assert(Math.min(...extras) >= 0 && extras.reduce((sum, extra) => sum + extra) <= corrections);
  }));

it("draws a jump, with its field and its event, in the next client tick", () =>
  Netsim.run(HOPPER, {}, async (sim) => {
    const { match } = sim;
    for (let jumps = 1; jumps <= 10; jumps++) {
      match.input = { fields: { jump: true } };
      // A tick at the slowest pace, and the frame that shows it.
      await sim.pass(1.1 / 60 + FRAME_SECONDS);
      const { id, y, fields } = sim.drawn();
      assert(y > 0.5001);
      assert.deepEqual([fields.jumps, match.latest?.entities.get(id)?.fields.jumps], [1, 2]);
      assert.deepEqual(sim.emits.splice(0), [{ name: "hero.jumped", args: ["hop", 1] }]);
      match.input = { fields: {} };
      await sim.pass(1.1);
      assert.equal(match.view().players.get(1)?.fields.hops, jumps);
    }
    assert.deepEqual(sim.emits, []);
  }));

it("loses only the steps in which the mover errs, loops or overflows its stack", () =>
  Netsim.run(HOPPER, { clean: true, faults: true }, async (sim) => {
    for (const fault of ["error", "loop", "recursion"]) {
      sim.match.input = { move: { x: 1, y: 0, z: 0 }, fields: { fault } };
      await sim.pass(0.4, () => near(sim.drawn().x, 0));
    }
    sim.match.input = { fields: {} };
    await sim.pass(1);
    near(sim.drawn().x, 8, 0.5);
    assert.equal(sim.match.stats().corrections, 0);
  }));
