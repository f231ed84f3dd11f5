// How the library plays on a bad link. tests/unit/client holds the core itself to much more.

import assert from "node:assert/strict";
import { it } from "node:test";
import { bearing, distance, ORIGIN } from "../../../runtime/web/src/client/geometry.js";
import { FRAME_SECONDS, near, Netsim } from "./netsim.js";

const EAST = { x: 1, y: 0, z: 0 };
const AVATAR = "room:players()[1].avatar";

/** A target strafes at 8 units a second, 15 units from the player, and turns round at random. */
const range = ({ rate = 30, mover = "walk", input = "tick", fields = "" } = {}) => `
  game.mode { tick_rate = ${rate}, input = "${input}" }
  game.entity("hero", { mover = "${mover}", speed = 8 })
  game.entity("target", { fields = { east = "float" } })
  game.input_fields { jump = "bool", note = { type = "any" }, ${fields} }
  game.room_fields { shots = "u32", hits = "u32", jumps = "u32", note = "any", late = "u8" }
  local weapons = require "lib.weapons"
  weapons.define("gun", { range = 99, cooldown = 0.05 })
  weapons.arm("hero", { weapons = { "gun" }, controls = true })
  game.on("start", function() room.state.target = room:spawn("target", { x = 15, vy = 8 }) end)
  game.on("join", function(player) player.avatar = room:spawn("hero", {}) end)
  game.on("input", function(_, input)
    room.jumps = room.jumps + (input.jump and 1 or 0)
    room.note = input.note
    ${fields && "room.late = input.late"}
  end)
  game.on("tick", function(dt)
    local target = room.state.target
    if math.random() < dt or target.y * target.vy > 64 then target.vy = -target.vy end
    target.y = target.y + target.vy * dt
    target.east = target.y
  end)
  game.on("weapons.fired", function() room.shots = room.shots + 1 end)
  game.on("weapons.impact", function() room.hits = room.hits + 1 end)`;

/** At full speed, in a new direction five times a second. Returns the share of ticks corrected. */
async function wander(sim: Netsim, seconds: number): Promise<number> {
  let last = sim.drawn();
  await sim.pass(seconds, (frame) => {
    const now = sim.drawn();
    assert(distance(now, last) < 2 * 8 * FRAME_SECONDS, "a correction showed as a jump");
    last = now;
    const yaw = Math.floor(frame / 29) ** 2;
    sim.match.input = { move: { x: Math.cos(yaw), y: Math.sin(yaw), z: 0 }, yaw };
  });
  return sim.match.stats().corrections / (seconds * sim.match.tickRate);
}

it("corrects a walker on under 1% of ticks", () =>
  Netsim.run(range(), {}, async (sim) => assert((await wander(sim, 30)) < 0.01)));

it("never corrects it on a clean line, where each input is sent once", () =>
  Netsim.run(range(), { clean: true, ordered: true }, async (sim) => {
    const before = sim.bytesSent;
    assert.equal(await wander(sim, 5), 0);
    assert(sim.bytesSent - before < 5 * 30 * 30);
  }));

it("hits a strafing target as it is drawn, with the aim of the very moment", (test) =>
  Netsim.run(range(), {}, async (sim) => {
    const { match } = sim;
    await sim.pass(200 * 36 * FRAME_SECONDS - 0.001, (frame) => {
      match.input = { move: { x: 0, y: Math.floor(frame / 100) % 2 ? 1 : -1, z: 0 } };
      if (frame % 36 !== 0) return;
      match.input = { yaw: bearing(sim.drawn(), sim.drawn("target")) };
      match.send("fire", {});
      match.input = { yaw: Math.PI };
    });
    await sim.pass(1);
    const { shots, hits } = match.view().room as { shots: number; hits: number };
    test.diagnostic(`${hits} of ${shots} shots hit`);
    assert.equal(shots, 200);
    assert(hits / shots >= 0.98);
  }));

it("keeps a rider on its cart, however the player steers", () =>
  Netsim.run(
    `game.mode { title = "Ride" }
     game.entity("cart", {})
     game.entity("rider", { mover = "walk", speed = 8 })
     game.on("join", function(player)
       player.avatar = room:spawn("rider", { x = 0 })
       player.avatar.parent = room:spawn("cart", { x = 0 })
     end)
     game.on("tick", function(dt)
       for _, cart in ipairs(room:entities("cart")) do cart.y = cart.y + 3 * dt end
     end)`,
    {},
    async (sim) => {
      sim.match.input = { move: EAST };
      await sim.pass(2, () => near(distance(sim.drawn(), sim.drawn("cart")), 0));
      assert(sim.drawn().y > 15);
    },
  ));

it("draws an entity's fields from the moment of its position", () =>
  Netsim.run(range(), { clean: true }, (sim) =>
    sim.pass(2, () => {
      const { y, vy, fields } = sim.drawn("target");
      near(fields.east as number, y, 8 / 30 + 0.01);
      near(Math.abs(vy), 8, 0.1);
    }),
  ));

it("never draws a dead avatar back where the others see it", () =>
  Netsim.run(range(), { clean: true }, async (sim) => {
    sim.match.input = { move: EAST };
    await sim.pass(1);
    let { x } = sim.drawn();
    const { id } = sim.drawn();
    sim.eval(`${AVATAR}:destroy()`);
    await sim.pass(1, () => {
      const now = sim.match.view().entities.get(id)?.x ?? Infinity;
      assert(now >= x);
      x = now;
    });
    assert.equal(x, Infinity);
  }));

it("waits while no snapshots come", () =>
  Netsim.run(range(), {}, async (sim) => {
    sim.match.input = { move: EAST };
    sim.deaf = true;
    await sim.pass(1.5);
    const [{ x }, { tick }] = [sim.drawn(), sim.match.view()];
    await sim.pass(1);
    near(sim.drawn().x, x);
    assert.equal(sim.match.view().tick, tick);
  }));

it("reports a client mover's position, but no further than the server allows", () =>
  Netsim.run(range({ mover: "client" }), {}, async (sim) => {
    const { match } = sim;
    for (const x of [2, 300]) {
      match.input = { position: { x, y: 0, z: 0 }, move: EAST };
      await sim.pass(1);
      near(match.latest?.entities.get(sim.drawn().id)?.x, 2);
    }
    match.input = { position: undefined };
    await sim.pass(1);
    near(sim.drawn().x, 10, 0.6);
    assert.equal(match.stats().corrections, 0);
  }));

it("carries a press shorter than a tick once, and holds other fields until they go", () =>
  Netsim.run(range(), {}, async (sim) => {
    const { match } = sim;
    for (let press = 0; press < 10; press++) {
      match.input = { fields: { jump: true } };
      match.input = { fields: { note: [true, "é"], late: 7 } };
      await sim.pass(0.11);
    }
    sim.load(range({ fields: 'late = "u8"' }));
    await sim.pass(1);
    const { jumps, note, late } = match.view().room;
    assert.deepEqual([jumps, note, late], [10, [true, "é"], 7]);
    match.input = { fields: {} };
    await sim.pass(1);
    assert.equal(match.view().room.note, undefined);
  }));

it("sends a held input again if a reload's new epoch has overtaken it", () =>
  Netsim.run(range({ input: "on_change" }), { clean: true, ordered: true }, async (sim) => {
    sim.load(range({ input: "on_change", fields: 'late = "u8"' }));
    sim.match.input = { move: EAST };
    await sim.pass(2);
    sim.match.input = { move: ORIGIN };
    await sim.pass(1);
    assert(sim.drawn().x > 12);
  }));
