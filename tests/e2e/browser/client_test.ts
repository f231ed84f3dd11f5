// The client library in Node, against real servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { avatarIn, Client, type ClientOptions } from "../../../runtime/web/src/client/index.js";
import { startRedis } from "./redis.js";
import { cleanUp, copyModes, edit, freePort, ROOT, scratch, Server, until } from "./server.js";
import { SECRET, sign } from "./tokens.js";

describe("the client library", () => {
  const modes = copyModes();
  const clients: Client[] = [];
  let server: Server;
  before(async () => (server = await Server.start(modes)));
  afterEach(() => {
    for (const client of clients.splice(0)) client.close();
  });
  after(cleanUp);

  async function connect(options: Partial<ClientOptions> = {}, to = server): Promise<Client> {
    const client = await Client.connect(to.socket, { name: "Ada", ...options });
    clients.push(client);
    return client;
  }

  const points = (client: Client) =>
    client.match?.latest?.players.get(client.player ?? 0)?.fields.points;

  it("moves before the server answers, and ends where the server says", async () => {
    const client = await connect({}, await Server.start(modes, "--lag", "300"));
    const match = await client.joinRoom({ mode: "arena" });
    const drawn = () => avatarIn(match.view(), client.player)?.y ?? NaN;
    const confirmed = () => (match.latest && avatarIn(match.latest, client.player)?.y) ?? NaN;
    await until("an avatar", () => drawn() === 0);
    match.input = { move: { x: 0, y: -1, z: 0 } };
    await until("the prediction to lead", () => drawn() < confirmed() - 0.5);
    await until(
      "both to reach the edge",
      () => confirmed() === -5 && Math.abs(drawn() + 5) < 0.001,
    );
  });

  it("sends a packet behind the input that carries its aim", async () => {
    const script = join(modes, "controls/init.lua");
    const client = await connect();
    const match = await client.createRoom({ mode: "controls" });
    const reloaded = client.once("reloaded");
    edit(script, 'return "at last"', 'return ("%.2f"):format(room:entities()[1].yaw)');
    await reloaded;
    await client.once("snapshot");
    match.input = { yaw: 1.25 };
    client.send("enter");
    assert.equal((await client.once("packet")).fields.text, "enter 1.25");
  });

  it("reads a table with any keys, and changes no prototype", async () => {
    const match = await (await connect()).createRoom({ mode: "controls" });
    const notes = String.raw`{ { __proto__ = { x = 1 }, [true] = 2, ["\xff"] = 3, ninebytes = 4 } }`;
    await server.lua(match.room, `room.notes = ${notes}`);
    assert.deepEqual(
      await until("the notes", () => match.latest?.room.notes),
      JSON.parse(String.raw`[{"__proto__": {"x": 1}, "true": 2, "\ufffd": 3, "ninebytes": 4}]`),
    );
  });

  it("rejects with the server's code, and goes on", async () => {
    const client = await connect();
    const room = await server.open("arena", { password: "sesame" });
    await assert.rejects(client.joinRoom({ room: "nowhere" }), { code: "no_such_room" });
    await assert.rejects(client.createRoom({ mode: "nothing" }), { code: "no_such_mode" });
    await assert.rejects(client.joinRoom({ room }), { code: "bad_password" });
    assert.throws(() => client.send("say"), { code: "not_in_room" });
    await client.joinRoom({ room, password: "sesame" });
    client.send("say", { text: 5 });
    assert.equal((await client.once("error")).code, "bad_packet");
    client.leaveRoom();
    assert.notEqual((await client.createRoom({ mode: "arena" })).room, room);
  });

  it("says so when nobody is there", async () => {
    const address = `ws://127.0.0.1:${await freePort()}/ws`;
    await assert.rejects(Client.connect(address, { name: "Ada" }), { code: "disconnected" });
    await assert.rejects(new Client(address, { name: "Ada", retrySeconds: 0.3 }).listRooms(), {
      code: "disconnected",
    });
    assert.throws(() => new Client("http://127.0.0.1", { name: "Ada" }), /should look like/);
  });

  it("hands its seat to a newer connection, and stays closed", async () => {
    const older = await connect();
    const { room } = await older.createRoom({ mode: "arena" });
    const newer = await connect({ key: older.key });
    await until("the seat to move", () => newer.match?.room === room && older.status === "closed");
    assert.equal(older.failure?.code, "replaced");
  });

  it("gets each reliable packet once and in order across a resume", async () => {
    const client = await connect();
    await client.createRoom({ mode: "arena" });
    const heard: unknown[] = [];
    client.on("packet", ({ fields }) => heard.push(fields.text));
    client.on("lost", () => heard.push("lost"));
    client.send("say", { text: "before" });
    client.rename("Grace"); // which connects again, before the answer has come
    client.send("say", { text: "during" });
    await client.once("joined");
    client.send("say", { text: "after" });
    await until("the last one", () => heard.includes("after"));
    assert.deepEqual(heard, ["before", "during", "after"]);
  });

  it("resumes the same match after a restart", async () => {
    const client = await connect();
    const match = await client.createRoom({ mode: "arena" });
    await server.lua(match.room, "room:players()[1].points = 5");
    await server.program.stop();
    const resumed = client.once("joined");
    const warned = client.once("lost");
    server = await server.startAgain();
    assert.equal(await resumed, match);
    await warned;
    match.input = { move: { x: 1, y: 0, z: 0 } };
    await until(
      "its inputs to count",
      () => match.latest && avatarIn(match.latest, client.player)?.x === 11,
    );
    assert.equal(points(client), 5);
  });

  it("asks for a token at each dial, and goes on trying while it gets none", async (test) => {
    const server = await Server.start(modes, "--jwt-secret", SECRET);
    const guest = await Client.connect(server.socket, { name: "Ada" });
    guest.close();

    let asked = 0;
    const token = () =>
      ++asked === 2 ? Promise.reject(new Error("away")) : Promise.resolve(sign("ada"));
    const client = await Client.connect(server.socket, {
      name: "Ada",
      key: guest.key,
      token,
      link: true,
    });
    test.after(() => client.close());
    assert.equal(client.player, guest.player);
    const match = await client.joinRoom({ mode: "arena" });

    await server.program.stop();
    const resumed = client.once("joined");
    await server.startAgain();
    assert.equal(await resumed, match);
    assert(asked > 2);
  });

  it("outlives its node through one that started later", async () => {
    const redis = await startRedis();
    const first = await Server.start(modes, "--redis", redis);
    const client = await connect({}, first);
    const { player } = client;
    await Server.start(modes, "--redis", redis);
    await until("word of the new node", () => client.peers().length === 1);

    const welcomed = client.once("welcome");
    first.program.child.kill("SIGKILL");
    assert.equal((await welcomed).player, player);
  });

  it("follows a redirect to a room's node, and the room when that node drains", async () => {
    const redis = await startRedis();
    const node = () => Server.start(modes, "--redis", redis);
    const [home, away] = [await node(), await node()];
    const room = await away.open("arena", { password: "sesame" });
    const client = await connect({}, home);
    await until("the room to be listed", async () =>
      (await client.listRooms()).rooms.some((each) => each.room === room),
    );
    const match = await client.joinRoom({ room, password: "sesame", data: { paint: "lime" } });
    assert.equal(
      await away.lua(
        room,
        'room:players()[1].points = 8; return room:entities()[1].paint == "lime"',
      ),
      "true",
    );

    const moved = client.once("joined");
    await away.api("POST", "drain");
    assert.equal(await moved, match);
    await home.lua(room, "local ada = room:players()[1]; ada.points = ada.points + 1");
    await until("the score from the new node", () => points(client) === 9);
  });

  it("works as the package that `npm pack` makes", async () => {
    const [web, folder] = [join(ROOT, "runtime/web"), scratch()];
    execFileSync("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: web });
    execFileSync("tar", ["xzf", ...readdirSync(folder)], { cwd: folder });
    symlinkSync(join(web, "node_modules"), join(folder, "node_modules"));
    assert(readdirSync(join(folder, "package/dist")).includes("index.d.ts"));
    const packed = (await import(join(folder, "package/dist/index.js"))) as {
      Client: typeof Client;
    };
    const client = await packed.Client.connect(server.socket, { name: "Ada" });
    clients.push(client);
    assert((await client.listRooms()).modes.includes("arena"));
  });
});
