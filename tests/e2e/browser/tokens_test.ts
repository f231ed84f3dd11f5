// Tokens that expire during a match, and guests who sign in.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { after, it } from "node:test";
import { Client } from "../../../runtime/web/src/client/index.js";
import { Chromium } from "./browser.js";
import { cleanUp, copyModes, Server, until } from "./server.js";

const SECRET = "a secret of the studio's backend, long enough";

function sign(sub: string, seconds: number): string {
  const parts = [{ alg: "HS256" }, { sub, exp: Date.now() / 1000 + seconds }];
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return [...text, createHmac("sha256", SECRET).update(text.join(".")).digest("base64url")].join(
    ".",
  );
}

after(cleanUp);

it("asks for a token at each dial, and goes on trying while it gets none", async (test) => {
  let server = await Server.start(copyModes(), "--jwt-secret", SECRET);
  const guest = await Client.connect(server.socket, { name: "Ada" });
  guest.close();

  let asked = 0;
  const token = () =>
    ++asked === 2 ? Promise.reject(new Error("away")) : Promise.resolve(sign("ada", 600));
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
  server = await server.startAgain();
  assert.equal(await resumed, match);
  assert(asked > 2);
});

it("fetches the page's tokens from its own site", async (test) => {
  const server = await Server.start(copyModes(), "--jwt-secret", SECRET, "--no-guests");
  const chromium = await Chromium.launch();
  test.after(() => chromium.close());
  const page = await chromium.open("about:blank");
  let asked = 0;
  await page.route("**/my/token", (route) =>
    route.fulfill({ body: `${sign("bo", 600 + asked++)}\n` }),
  );
  await page.goto(`${server.url}/#token_from=/my/token`);
  await page.getByRole("button", { name: "Play", exact: true }).click();
  await page.locator(".menu").waitFor();

  const before = asked;
  await page.reload();
  await page.locator(".menu").waitFor();
  await until("a fresh token", () => asked > before);
  await chromium.closePages();
});
