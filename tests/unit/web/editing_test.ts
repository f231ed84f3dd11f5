import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { findDefaults, replaceLiteral } from "../../../runtime/web/src/console/defaults.js";
import { Annotations } from "../../../runtime/web/src/editor/annotations.js";

const ROOT = process.env.MOONTICK_ROOT ?? process.cwd();

describe("a setting's default", () => {
  /** Each case has `@` where the number is. */
  const CASES = [
    "game.settings { speed = @ }",
    "game.settings({ top_speed = 6, speed = { min = 6, default = @, max = 6 } })",
    '\uFEFF-- game.settings { speed = 6 }\r\ngame.settings {\r\n  a = { doc = "é }, speed = 6," },\r\n  speed = @; -- 6\r\n}',
    "--[==[ ]] game.settings { speed = 6 } ]==] game.settings { a = { speed = 6 }, speed = @ }",
    "game.entity('x', { speed = 6 }) local s = game.settings { b = [[speed = 6,]], speed = @, }",
  ];
  it("is the only thing that changes", () => {
    for (const pattern of CASES) {
      for (const [old, value, written] of [
        ["6", 17, "17"],
        ["-6", 0.25, "0.25"],
        ["6.0", -3, "-3.0"],
      ] as const) {
        const source = pattern.replace("@", old);
        const found = findDefaults(source, "settings", "speed");
        assert.deepEqual(
          found.map((literal) => literal.value),
          [Number(old)],
          source,
        );
        assert.deepEqual(
          found.map((literal) => replaceLiteral(source, literal, value)),
          [pattern.replace("@", written)],
        );
      }
    }
  });

  it("is left alone unless it is a plain number", () => {
    for (const value of ["2 * 3", "FAST", '"6"', "{ min = 6 }", "{ default = 6 + 1 }"])
      assert.deepEqual(findDefaults(`game.settings { speed = ${value} }`, "settings", "speed"), []);
  });
});

describe("completion from the library's annotations", () => {
  const files = ["lib", "lib/meta"].flatMap((folder) =>
    readdirSync(join(ROOT, "scripts", folder))
      .filter((name) => name.endsWith(".lua"))
      .map((name) => `${folder}/${name}`),
  );
  const annotations = new Annotations(
    Object.fromEntries(
      files.map((file) => [file, readFileSync(join(ROOT, "scripts", file), "utf8")]),
    ),
  );

  it("knows globals, classes, fields' types and required modules", () => {
    const before =
      'local ui = require "lib.ui"\nlocal points = require "lib.scoring"\n---@param victim Player\nlocal hero = room:spawn("x")';
    for (const path of [
      "room.spawn",
      "room.time",
      "game.on",
      "player.name",
      "player.avatar.teleport",
      "victim.is_bot",
      "hero.vx",
      "points.ranking",
      "ui.slider",
    ]) {
      const chain = path.split(".");
      const name = chain.pop();
      const owner = annotations.ownerOf(chain, before) ?? assert.fail(path);
      assert(
        annotations.membersOf(owner).some((member) => member.name === name),
        path,
      );
    }
    assert.equal(annotations.ownerOf(["stranger"], before), undefined);
    assert(annotations.modules.includes("lib.health"));
    const spawn = annotations.membersOf("Room").find(({ name }) => name === "spawn");
    assert.match(spawn?.about ?? "", /^kind: string[^@]*^Returns Entity/m);
  });
});
