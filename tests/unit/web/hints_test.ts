// The little language of docs/hints.md.

import assert from "node:assert/strict";
import { it } from "node:test";
import { GameMap, type Schema } from "../../../runtime/web/src/client/index.js";
import { Scope } from "../../../runtime/web/src/hints/scope.js";
import { snapshotOf } from "./scenes.js";

const schema: Schema = {
  mode: "test",
  look: { allies: "team", player_color: { by: "self" } },
  kinds: [
    {
      name: "tank",
      fields: [
        { name: "foe", type: "entity" },
        { name: "skin", type: "u8" },
      ],
    },
  ],
  player_fields: [
    { name: "team", type: "string" },
    { name: "gold", type: "float" },
    { name: "hand", type: "record", list: true, fields: [{ name: "from", type: "player" }] },
  ],
  room_fields: [
    { name: "turn", type: "player" },
    { name: "ends", type: "float" },
    { name: "centre", type: "vec3" },
  ],
  settings: [{ name: "price", value: 50, default: 9 }],
};
const world = snapshotOf(schema, {
  tick: 200,
  entities: [
    { id: 7, kind: "tank", owner: 1, foe: 8, skin: 2, x: 3 },
    { id: 8, kind: "tank", owner: 2, foe: 99 },
  ],
  players: [
    { id: 1, name: "Ada", avatar: 7, team: "red", gold: 50.26, hand: [{ from: 2 }] },
    { id: 2, name: "{me.gold}", avatar: 8, team: "constructor", hand: [] },
    { id: 3, name: "Cy", team: "red" },
  ],
  room: { turn: 1, ends: 85, centre: [4, 5, 6] },
});
const scope = new Scope({ schema, map: new GameMap(), world, me: 1 });
const tank = scope.entity(7);

it("follows paths into texts", () => {
  for (const [template, text] of [
    ["{owner} of {owner.team}", "Ada of red"],
    ["{me.hand.count} from {me.hand.1.from.id}", "1 from 2"],
    ["{room.centre.y} {settings.price} {room.time}", "5 50 10"],
    ["{me.gold:1} {room.ends:left} {skin:clock}", "50.3 1:15 0:02"],
    ["[{foe.foe}{no.such.path}{me.constructor}{room.__proto__}]", "[]"],
  ]) {
    assert.equal(scope.text(template, tank), text);
  }
});

it("never takes a player's words for a template", () => {
  assert.equal(scope.text("{foe}", tank), "{me.gold}");
  assert.equal(scope.text({ by: "foe.owner.name" }, tank), "{me.gold}");
  assert.equal(scope.text({ by: "foe.owner.name", Ada: "her" }, tank), "{me.gold}");
});

it("works out values", () => {
  for (const [hint, value] of [
    [{ by: "x", scale: 2, offset: 1 }, 7],
    [{ by: "owner.team", red: { by: "x" }, default: 0 }, 3],
    [{ by: "foe.owner.team", red: 1, default: 0 }, 0],
    [{ by: "skin", values: ["ship", "dart"] }, "dart"],
    [{ by: "nothing", default: 4 }, 4],
    [{ when: "not foe", value: 0.3, default: 1 }, 1],
  ]) {
    assert.equal(scope.value(hint, tank), value);
  }
});

it("judges conditions", () => {
  const holding = [
    "room.turn == me",
    "owner.team == red and me.gold >= settings.price",
    "x > 9 or skin<=2",
    "not foe.owner.hand",
    "foe.foe == nil",
    "owner.name ~= 'me'",
  ];
  const failing = [
    "foe.owner == me",
    "not me.avatar",
    "x < 3",
    "x == 3 and skin == 1",
    "nothing > 0",
    "",
  ];
  for (const condition of holding) assert(scope.holds(condition, tank), condition);
  for (const condition of failing) assert(!scope.holds(condition, tank), condition);
});

it("finds points, allies, and a colour whose hint leads back to its player", () => {
  assert.deepEqual(scope.point("room.turn", tank), { x: 3, y: 0, z: 0 });
  assert.deepEqual(scope.point("room.centre", tank), { x: 4, y: 5, z: 6 });
  assert.deepEqual(
    scope.players().map((player) => scope.isAlly(player)),
    [true, false, true],
  );
  assert.equal(new Set(scope.players().map((player) => scope.playerColor(player))).size, 3);
});
