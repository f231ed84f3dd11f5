// Large maps, last packets, kicks and keys, in the client library and on the play page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { avatarIn, Client } from "../../../runtime/web/src/client/index.js";
import { Chromium, spot } from "./browser.js";
import { cleanUp, HERE, ROOT, scratch, Server, until } from "./server.js";
import { SECRET, sign } from "./tokens.js";

async function connected(server: Server): Promise<number[]> {
  const { players } = await server.api<{ players: { player: number }[] }>("GET", "players");
  return players.map(({ player }) => player);
}

describe("a player's stay", () => {
  const flags = ["--jwt-secret", SECRET, "--limit", "load_cpu_ms=20000"];
  let server: Server;
  let chromium: Chromium;
  const clients: Client[] = [];
  before(async () => {
    const modes = [join(ROOT, "tests/e2e/engines/hills"), join(HERE, "modes/arena")];
    [server, chromium] = await Promise.all([Server.start(...modes, ...flags), Chromium.launch()]);
  });
  afterEach(async () => {
    for (const client of clients.splice(0)) client.close();
    await chromium.closePages();
    await until("everyone to go", async () => (await connected(server)).length === 0);
  });
  after(() => chromium.close().finally(cleanUp));

  async function connect(options: { key?: string; token?: string } = {}): Promise<Client> {
    const client = await Client.connect(server.socket, { name: "Ann", ...options });
    clients.push(client);
    return client;
  }

  const endings: Record<string, (client: Client) => unknown> = {
    leaving: (client) => client.leaveRoom(),
    moving: (client) => client.joinRoom({ mode: "arena" }),
    closing: (client) => client.close(),
  };
  for (const [ending, end] of Object.entries(endings)) {
    it(`has the large map, and its packet just before ${ending} handled`, async () => {
      const client = await connect();
      const match = await client.joinRoom({ mode: "hills" });
      await until("an avatar", () => match.latest && avatarIn(match.latest, client.player));
      assert.equal(match.map.heights?.values.length, 513 * 513);
      client.send("note", { text: ending });
      await end(client);
      await server.program.printed(new RegExp(`noted ${ending}`));
    });
  }

  it("ends for good at a kick, and keeps the guest's key through a token login", async () => {
    const { key } = await connect();
    const client = await connect({ key, token: sign("ann") });
    await client.joinRoom({ mode: "arena" });
    await server.api("POST", `players/${client.player}/kick`);
    await until("it to close", () => client.status === "closed");
    assert.deepEqual([client.failure?.code, client.key], ["kicked", key]);
  });

  it("is told why a room refuses it", async () => {
    const room = await server.open("arena");
    const client = await connect();
    await assert.rejects(client.joinRoom({ room, data: { paint: "tartan" } }), {
      code: "bad_packet",
    });
  });

  it("shows the large map on the page, which stays out after a kick", async () => {
    const page = await chromium.join(server, await server.open("hills"), "Ann");
    await until("the hiker to be drawn", () => spot(page, "#ff00aa"));
    const [player] = await connected(server);
    await server.api("POST", `players/${player}/kick`, { reason: "Be kind." });
    await page.getByRole("alert").getByText("Be kind.").waitFor();
    assert.deepEqual(await connected(server), []);
  });

  it("is the same guest on the page after a token login and a wrong store", async () => {
    let own = await Server.start(join(HERE, "modes/arena"), ...flags);
    await Client.connect(own.socket, { name: "First" }).then((first) => first.close());
    const page = await chromium.open("about:blank");
    const visit = async (tab: Page, fragment = "") => {
      await until("the last visit to end", async () => (await connected(own)).length === 0);
      await tab.goto(`${own.url}/${fragment}`);
      await tab.getByRole("button", { name: "Make a room" }).waitFor();
      const [player] = await connected(own);
      await tab.close();
      return player;
    };
    const tab = () => page.context().newPage();
    const guest = await visit(await tab());
    assert.notEqual(await visit(await tab(), `#token=${sign("ann")}`), guest);

    const right = own;
    await right.program.stop();
    const port = new URL(right.url).port;
    own = await Server.start(join(HERE, "modes/arena"), "--http-port", port, "--data", scratch());
    assert.notEqual(await visit(await tab()), guest);
    await own.program.stop();
    own = await right.startAgain();
    assert.equal(await visit(await tab()), guest);
  });
});
