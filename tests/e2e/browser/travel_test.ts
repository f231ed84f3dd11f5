import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, it } from "node:test";
import { Client } from "../../../runtime/web/src/client/index.js";
import { Chromium } from "./browser.js";
import { startRedis } from "./redis.js";
import { cleanUp, scratch, Server, until } from "./server.js";

after(cleanUp);

const modes = scratch();
for (const [mode, options] of Object.entries({
  town: 'title = "Town"',
  cave: 'title = "Cave", listed = false',
})) {
  mkdirSync(join(modes, mode));
  writeFileSync(join(modes, mode, "init.lua"), `game.mode { ${options} }`);
}

const send = (server: Server, from: string, options: string) =>
  server.lua(from, `room:travel(room:players(), { ${options} })`);

it("has the client follow travel to another node, and within one", async (test) => {
  const redis = await startRedis();
  const node = () => Server.start(modes, "--redis", redis);
  const [home, away] = await Promise.all([node(), node()]);
  const cave = await away.open("cave");
  const client = await Client.connect(home.socket, { name: "Ada" });
  test.after(() => client.close());
  await until("the cave to be listed", async () => {
    const { nodes } = await home.api<{ nodes: { rooms: number }[] }>("GET", "nodes");
    return nodes.some(({ rooms }) => rooms === 1);
  });
  const town = await client.createRoom({ mode: "town" });
  const heard: string[] = [];
  client.on("left", ({ reason, travel }) => heard.push(`${reason} to ${String(travel?.title)}`));
  client.on("joined", ({ schema }) => heard.push(`in ${schema.mode}`));
  client.on("error", ({ message }) => heard.push(message));

  await send(home, town.room, `room = "${cave}"`);
  await until("a snapshot of the cave", () => client.match?.room === cave && client.match.latest);
  const inner = await away.open("town");
  await send(away, cave, `room = "${inner}"`);
  await until("a snapshot of the town", () => client.match?.room === inner && client.match.latest);
  assert.deepEqual(heard, ["travel to Cave", "in cave", "travel to Town", "in town"]);
  assert.equal(client.travel, undefined);
});

it("has the page say where to, and never show the lobby on the way", async (test) => {
  const [server, chromium] = await Promise.all([Server.start(modes), Chromium.launch()]);
  test.after(() => chromium.close());
  const town = await server.open("town");
  const page = await chromium.open(`${server.url}/#room=${town}`);
  await page.locator("[data-invited=true] button").click();
  await page.locator(".menu").waitFor();
  const seen = await page.evaluateHandle(() => {
    const shown = new Set<string>();
    new MutationObserver(() => {
      const other = document.querySelector(".lobby, .closed [role=status]");
      if (other) shown.add(other.textContent ?? "");
    }).observe(document.body, { childList: true, subtree: true });
    return shown;
  });
  await send(server, town, 'mode = "cave"');
  await until("the cave", async () => (await page.title()) === "Cave · Moontick");
  await page.locator(".menu").waitFor();
  assert.deepEqual(await seen.evaluate((shown) => [...shown]), ["Travelling to Cave…"]);
  await page.getByRole("button", { name: "Invite" }).click();
  await page.getByText("This room is private").waitFor();
  await chromium.closePages();
});
