// What the play page shows or leaves out, by the mode and the view.

import assert from "node:assert/strict";
import { it } from "node:test";
import { GameMap, type Schema } from "../../../runtime/web/src/client/index.js";
import { Scope } from "../../../runtime/web/src/hints/scope.js";
import { steersSomething } from "../../../runtime/web/src/play/controls.js";
import { Camera } from "../../../runtime/web/src/render/camera.js";
import { hasMinimap } from "../../../runtime/web/src/render/minimap.js";
import { snapshotOf } from "./scenes.js";

function scopeOf(declared: Partial<Schema>, avatar?: number): Scope {
  const schema = { mode: "test", kinds: [{ name: "tree" }], ...declared };
  const world = snapshotOf(schema, {
    entities: [{ id: 7, kind: "tree", owner: 1 }],
    players: [{ id: 1, name: "Ada", avatar }],
  });
  return new Scope({ schema, world, map: new GameMap({}), me: 1 });
}

it("explains moving only where there is something to steer, or the mode asks for it", () => {
  assert(!steersSomething(scopeOf({})));
  assert(steersSomething(scopeOf({}, 7)));
  assert(steersSomething(scopeOf({ look: { move: "keys" } })));
  assert(steersSomething(scopeOf({ kinds: [{ name: "tree", mover: "walk" }] })));
  assert(steersSomething(scopeOf({ kinds: [{ name: "tree", lua_mover: "runner" }] })));
});

it("has no minimap while the whole map shows, even if the mode asks for one", () => {
  const scope = scopeOf({ look: { minimap: true } });
  const shown = [22, 18].map((span) => {
    const camera = new Camera();
    camera.follow("map", { x: 0, y: 0, z: 0 }, span, 0);
    return hasMinimap({ camera, scope }, { left: -10, right: 10, bottom: -10, top: 10 });
  });
  assert.deepEqual(shown, [false, true]);
});
