// `moontick debug`, driven by VS Code's own test client.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, describe, it } from "node:test";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import { BINARY, cleanUp, PATIENCE, ROOT, scratch, Server, TOKEN, until } from "./server.js";

// A comment that starts with @ names its line.
const FILES = {
  "init.lua": `\ufeffgame.mode { tick_rate = 10, max_players = 2 }
local settings = game.settings { trouble = "none", counts = false } -- @top
local BONUS = 3
game.mover("hopper", { module = "hopper" })
game.entity("frog", { mover = "hopper", fields = { hops = { type = "u16", predicted = true } } })

local function add(amount)
  local total = room.state.total + amount -- @add
  room.state.total = total -- @store
end

game.task("count", function(name)
  for turn = 1, 3 do -- @for
    local label = name .. turn -- @label
    if turn == 2 then -- @if
      wait(9) -- @long
    end -- @fi
    wait(0.5) -- @wait
    room.state[name] = label -- @woke
  end
end)

local function descend(depth)
  return depth == 5000 and error("too deep") or 1 + descend(depth + 1) -- @descend
end

game.on("start", function()
  if settings.trouble == "deep" then descend(1) end
  room.state.total = 0
  room:spawn("frog", {})
  room:run("count", "a") -- @run
  room:run("count", "b")
end)

local calls = 0
game.on("tick", function()
  -- @comment
  local roll = math.random(1000) -- @roll
  add(BONUS) -- @call
  room.state.roll = roll -- @last
  if settings.trouble == "file" then
    calls = calls + 1 -- @calls
    if settings.counts then room.state.calls = calls end
  elseif settings.trouble == "error" and room.tick == 120 then
    room.state.missing.x = roll -- @error
  end
  while settings.trouble == "loop" and room.tick == 3 do calls = calls + 1 end -- @loop
end)
`,
  "hopper.lua": `return function(self, input, dt)
  local before = self.hops -- @hop
  self.hops = before + 1 -- @hopped
end
`,
  "pond_test.lua": `test("adds up", function(match)
  match:advance(0.2) -- @advance
  print({ total = room.state.total }) -- @print
  assert(room.state.total == 6)
end)

test("is wrong", function(match)
  local hoped = 99
  assert(room.state.total == hoped, "no luck") -- @wrong
end)
`,
};

function writeMode(): string {
  const folder = join(scratch(), "étang à", "pond");
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(FILES))
    writeFileSync(join(folder, name), text.replaceAll("\n", "\r\n"));
  return folder;
}

const mode = writeMode();
const LINES = Object.entries(FILES).flatMap(([file, text]) =>
  text
    .split("\n")
    .map((code, index) => ({ file, line: index + 1, name: /@(\w+)/.exec(code)?.[1] })),
);

function lineOf(name: string) {
  const found = LINES.find((line) => line.name === name);
  assert(found, name);
  return found;
}

type Motion = "continue" | "next" | "stepIn" | "stepOut" | "stepBack" | "reverseContinue" | "pause";

class Editor extends DebugClient {
  output = "";
  reason = "";
  description = "";
  private readonly child = spawn(BINARY, ["debug"], { stdio: ["pipe", "pipe", "inherit"] });

  constructor() {
    super(BINARY, "debug", "moontick");
    this.defaultTimeout = PATIENCE;
    this.connect(this.child.stdout, this.child.stdin);
    this.on("output", (event: { body: { output: string } }) => (this.output += event.body.output));
  }

  async open(request: "launch" | "attach", options: object): Promise<void> {
    await this.initializeRequest();
    await this.send(request, options);
  }

  /** Replaces those of that line's file. */
  async breakAt(name: string, more: object = {}, folder = mode) {
    const { file, line } = lineOf(name);
    const source = { path: join(folder, file) };
    const { body } = await this.setBreakpointsRequest({ source, breakpoints: [{ line, ...more }] });
    return body.breakpoints[0];
  }

  async clear(): Promise<void> {
    for (const file of Object.keys(FILES))
      await this.setBreakpointsRequest({ source: { path: join(mode, file) }, breakpoints: [] });
  }

  /** Gives the name of the line at which it stops, or "end". */
  async go(motion: Motion | "configurationDone"): Promise<string> {
    const done = new AbortController();
    const [stopped, ended] = ["stopped", "terminated"].map((name) => once(this, name, done));
    const [[event]] = (await Promise.all([
      Promise.race([stopped, ended]),
      this.send(motion, { threadId: 1 }),
    ])) as [[{ body?: { reason: string; description?: string } }], unknown];
    done.abort();
    if (!event.body) return "end";
    this.reason = event.body.reason;
    this.description = event.body.description ?? "";
    const [top] = await this.frames();
    const at = LINES.find(
      ({ file, line }) => line === top?.line && top.source?.name?.endsWith(file),
    );
    return at?.name ?? `${top?.source?.name}:${top?.line}`;
  }

  async walk(motion: Motion, steps: number): Promise<string[]> {
    const lines = [];
    while (lines.length < steps) lines.push(await this.go(motion));
    return lines;
  }

  async frames() {
    return (await this.stackTraceRequest({ threadId: 1 })).body.stackFrames;
  }

  async value(expression: string, frameId = 1): Promise<string> {
    return (await this.evaluateRequest({ expression, frameId, context: "repl" })).body.result;
  }

  /** Opens a scope, and then each name in turn. */
  async show(scope: string, ...path: string[]): Promise<Record<string, string>> {
    const { scopes } = (await this.scopesRequest({ frameId: 1 })).body;
    let list: { name: string; value?: string; variablesReference: number }[] = scopes;
    for (const name of [scope, ...path]) {
      const variablesReference = list.find((entry) => entry.name === name)?.variablesReference ?? 0;
      list = (await this.variablesRequest({ variablesReference })).body.variables;
    }
    return Object.fromEntries(list.map(({ name, value }) => [name, value ?? ""]));
  }

  async close(): Promise<void> {
    const exited = once(this.child, "exit");
    await this.disconnectRequest();
    assert.deepEqual(await exited, [0, null]);
  }
}

describe("the debugger", { timeout: 4 * PATIENCE }, () => {
  const editors: Editor[] = [];
  afterEach(() => Promise.all(editors.splice(0).map((editor) => editor.close())));
  after(cleanUp);

  async function open(options: object, request: "launch" | "attach" = "launch"): Promise<Editor> {
    const editor = new Editor();
    editors.push(editor);
    await editor.open(request, options);
    return editor;
  }

  const simulate = (trouble = "none") => open({ sim: mode, seconds: 15, settings: { trouble } });

  it("stops on a condition, shows what is there, and steps", async () => {
    const editor = await simulate();
    const moved = await editor.breakAt("comment", { condition: "room.tick == 4" });
    assert.equal(moved?.line, lineOf("roll").line);
    assert.equal(await editor.go("configurationDone"), "roll");
    assert.deepEqual(await editor.walk("stepIn", 3), ["call", "add", "store"]);
    assert.deepEqual(
      (await editor.frames()).map(({ name, source }) => [name, source?.path]),
      [
        ["add", join(mode, "init.lua")],
        ["on tick", join(mode, "init.lua")],
      ],
    );
    assert.deepEqual(await editor.show("Locals"), { amount: "3", total: "12" });
    assert.equal((await editor.show("State", "state")).total, "9");
    assert.equal((await editor.show("State", "entities", "[1]")).hops, "4");
    assert.equal((await editor.show("State", "tasks", "[1]")).task, '"count"');
    assert.equal(await editor.value("{ total, BONUS, settings.trouble }"), '{ 12, 3, "none" }');
    assert.equal(await editor.value("amount, roll > 0", 2), "nil, true");
    await assert.rejects(editor.value("amount.x"), /attempt to index/);
    await assert.rejects(editor.value("while true do end"), /endless/);
    assert.equal(await editor.go("stepOut"), "last");
    assert.equal(await editor.go("continue"), "end");
    assert.match(editor.output, /ends at tick 150 .* with 0 errors/);
  });

  it("goes back from an error, across ticks and saved states", async () => {
    const editor = await simulate("error");
    assert.equal(await editor.go("configurationDone"), "error");
    const { body } = await editor.exceptionInfoRequest({ threadId: 1 });
    assert.match(body.description ?? "", /init.lua:\d+: attempt to index/);
    const roll = await editor.value("roll");
    assert.equal(
      (await editor.walk("stepBack", 6)).join().replace(/pond\S*?,/g, ""),
      "error,last,call,roll",
    );
    assert.equal(await editor.go("stepBack"), "pond/hopper.lua:4");

    await editor.breakAt("store", { condition: "total % 150 == 0" });
    for (const tick of ["100", "50"]) {
      assert.equal(await editor.go("reverseContinue"), "store");
      assert.equal(await editor.value("room.tick"), tick);
      assert.equal(editor.description, `tick ${tick}, ${Number(tick) / 10}.00 s`);
    }
    await editor.go("reverseContinue");
    assert.equal(editor.reason, "entry");
    assert.match(editor.description, /^At the beginning/);
    await editor.clear();
    assert.equal(await editor.go("continue"), "error");
    assert.equal(await editor.value("roll"), roll);
  });

  it("undoes what the user changes, and logs with no effect on the match", async () => {
    const [plain, meddled] = [await simulate("error"), await simulate("error")];
    await plain.go("configurationDone");
    await meddled.breakAt("hop", {
      logMessage: "{ {self.hops} } hops, {1 .. {}}",
      condition: "self.hops == 7",
    });
    await meddled.breakAt("call", { condition: "math.random() < 2 and room.tick == 60" });
    assert.equal(await meddled.go("configurationDone"), "call");
    await meddled.value("room.state.total = -1 room:spawn('frog') print(math.random(1))");
    assert.equal(await meddled.value("room.state.total"), "-1");
    assert.equal(await meddled.go("continue"), "error");
    assert.match(meddled.output, /^\{ 7 \} hops, <.*concatenate.*>\n1\n$/);
    const all = "room.state, #room:entities(), roll";
    assert.equal(await meddled.value(all), await plain.value(all));
  });

  it("follows one task over its waits, both ways, by the designer's lines and names", async () => {
    const editor = await simulate();
    await editor.breakAt("label", { condition: "name == 'b'" });
    assert.equal(await editor.go("configurationDone"), "label");
    await editor.clear();
    const lines = ["if", "fi", "wait", "woke", "for", "label", "if", "long", "fi", "wait", "woke"];
    assert.deepEqual(await editor.walk("next", lines.length), lines);
    assert.equal((await editor.frames())[0]?.name, "task count");
    assert.deepEqual(await editor.show("Locals"), { name: '"b"', turn: "2", label: '"b2"' });
    assert.equal(await editor.value("room.tick"), "100");
    assert.deepEqual(await editor.walk("stepBack", 3), ["wait", "fi", "long"]);
    assert.equal(await editor.value("name, room.tick"), '"b", 5');
  });

  it("stops in a mover, under the test that moves it", async () => {
    const editor = await open({ test: mode, filter: "adds" });
    await editor.breakAt("hopped", { condition: "before == 1" });
    assert.equal(await editor.go("configurationDone"), "hopped");
    assert.deepEqual(
      (await editor.frames()).map(({ line }) => line),
      [lineOf("hopped").line, lineOf("advance").line],
    );
    assert.equal((await editor.show("Locals", "self")).hops, "1");
    assert.equal((await editor.show("State", "state")).total, "3");
    assert.equal(await editor.go("stepBack"), "hop");
    await editor.clear();
    assert.equal(await editor.go("stepOut"), "print");
    assert.equal(await editor.go("continue"), "end");
    assert.equal(editor.output, "{ total = 6 }\nok   adds up\n1 passed, 0 failed\n");
  });

  it("stops at a test that fails, and goes back into the test before", async () => {
    const editor = await open({ test: mode });
    assert.equal(await editor.go("configurationDone"), "wrong");
    assert.equal(await editor.value("hoped"), "99");
    await editor.breakAt("print");
    assert.equal(await editor.go("reverseContinue"), "print");
    await editor.setExceptionBreakpointsRequest({ filters: [] });
    assert.equal(await editor.go("continue"), "end");
    assert.match(editor.output, /FAIL is wrong\n.*no luck[^]*1 passed, 1 failed/);
  });

  it("keeps a file-level variable on the way back", async () => {
    const editor = await simulate("file");
    await editor.breakAt("calls", { condition: "room.tick == 130" });
    await editor.go("configurationDone");
    await editor.go("stepBack");
    assert.equal((await editor.show("Outer locals")).calls, "129");
  });

  it("begins at a time with the file-level variables that the match had", async () => {
    const settings = { trouble: "file", counts: true };
    const editor = await open({ sim: mode, seconds: 15, settings, at: 12 });
    await editor.breakAt("roll");
    await editor.go("configurationDone");
    assert.equal(await editor.value("room.tick, calls"), "120, 119");
  });

  it("stops in an endless loop, and can step back out of it", async () => {
    const editor = await simulate("loop");
    assert.equal(await editor.go("configurationDone"), "loop");
    assert.equal(editor.reason, "exception");
    await editor.breakAt("last");
    assert.equal(await editor.go("reverseContinue"), "last");
    assert.equal(await editor.value("room.tick"), "3");
  });

  it("steps back from deep in a recursion", async () => {
    const editor = await simulate("deep");
    assert.equal(await editor.go("configurationDone"), "descend");
    assert.deepEqual(await editor.walk("stepBack", 2), ["descend", "descend"]);
    assert.equal(await editor.value("depth"), "4999");
  });

  it("refuses an assignment as a condition, and to a variable", async () => {
    const editor = await simulate();
    await editor.breakAt("store", { condition: "room.state.total = 30" });
    assert.equal(await editor.go("configurationDone"), "store");
    assert.match(editor.output, /condition .* failed: .*write ==/);
    assert.equal(await editor.value("room.state.total"), "0");
    await assert.rejects(editor.value("total = 1"), /not the variable "total"/);
    assert.equal(await editor.value("twice = 2 * total return twice"), "6");
  });

  it("plays a recording from any time, and shows its own text of a file that has changed", async () => {
    const folder = writeMode();
    const replay = join(folder, "match.mtrec");
    execFileSync(BINARY, ["sim", folder, "--seconds", "15", "--record", replay]);
    const file = join(folder, "init.lua");
    writeFileSync(file, readFileSync(file, "utf8").replace("BONUS = 3", "BONUS = 4"));

    const recorded = await open({ replay, at: 12 });
    await recorded.breakAt("call", {}, folder);
    await recorded.go("configurationDone");
    assert.equal(await recorded.value("room.tick, BONUS"), "120, 3");
    const sourceReference = (await recorded.frames())[0]?.source?.sourceReference ?? 0;
    assert.match((await recorded.sourceRequest({ sourceReference })).body.content, /BONUS = 3/);

    const edited = await open({ replay, at: 12, scripts: folder, stopOnEntry: true });
    await edited.go("configurationDone");
    assert.equal(await edited.value("self.hops"), "119");
    await edited.breakAt("top", {}, folder);
    assert.equal(await edited.go("reverseContinue"), "top");
    assert.equal((await edited.frames())[0]?.source?.path, file);
  });

  it("debugs a copy of a live room, which plays on", async () => {
    const server = await Server.start(mode, "--limit", "empty_room_ms=600000");
    const room = await server.open("pond");
    const total = async () => Number(await server.lua(room, "room.state.total"));
    await until("a few ticks", async () => (await total()) > 6);
    const editor = await open({ url: `${server.url}/console#token=${TOKEN}` }, "attach");
    await editor.go("configurationDone");
    const copied = Number(await editor.value("room.state.total"));
    await editor.value("room.state.total = -99");
    await until("the room to go on", async () => (await total()) > copied);
    await editor.breakAt("store");
    assert.equal(await editor.go("reverseContinue"), "store");
    assert.equal(await editor.value("total"), String(copied));
    await editor.go("continue");
    assert.equal(await editor.value("room.state.total"), String(copied));
    assert.equal(await editor.go("continue"), "end");

    await assert.rejects(open({ url: server.url, token: "a wrong token" }, "attach"), /token/);
    await assert.rejects(open({ url: server.url, token: TOKEN, room: "nope" }, "attach"), /nope/);
    await server.program.stop();
  });

  it("pauses a match that runs", async () => {
    const editor = await simulate();
    // It is endless, so each tick takes as long as an evaluation may.
    await editor.breakAt("roll", { logMessage: "{(function() while true do end end)()}" });
    await editor.configurationDoneRequest();
    await editor.go("pause");
    assert.equal(editor.reason, "pause");
  });

  it("says what is wrong with a launch, or with what it is sent", async () => {
    await assert.rejects(open({}), /give one of "test"/);
    await assert.rejects(open({ sim: mode, bots: "many" }), /"bots" must be a number/);
    await assert.rejects(open({ sim: mode, settings: { truoble: 1 } }), /did you mean "trouble"/);
    await assert.rejects(open({ sim: join(ROOT, "scripts/game") }), /several modes.*give "mode"/);
    await assert.rejects(open({ test: mode, filter: "zebra" }), /no test has "zebra"/);
    await assert.rejects(open({ replay: join(mode, "init.lua") }), /not a Moontick recording/);
    await assert.rejects(open({ sim: mode, seconds: 1, at: 5 }), /from 0.00 to 1.00 s/);
    await assert.rejects((await simulate()).frames(), /not stopped/);
    const { status, stderr } = spawnSync(BINARY, ["debug"], { input: "hello\r\n\r\n" });
    assert.equal(status, 1);
    assert.match(String(stderr), /Content-Length/);
  });
});
