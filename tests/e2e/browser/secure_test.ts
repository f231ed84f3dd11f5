// The play page over https and wss, with a certificate made for the test.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Chromium, spot } from "./browser.js";
import { makeCertificate } from "./certificate.js";
import { cleanUp, copyModes, Server, until } from "./server.js";

describe("a server with TLS", () => {
  let server: Server;
  let chromium: Chromium;
  before(async () => {
    const { certificate, key, trust } = makeCertificate();
    [server, chromium] = await Promise.all([
      Server.start(copyModes(), "--tls-cert", certificate, "--tls-key", key),
      Chromium.launch(trust),
    ]);
  });
  after(() => chromium.close().finally(cleanUp));

  it("is played over wss, and resumes after a refresh", async () => {
    assert.match(server.url, /^https:/);
    const page = await chromium.open(server.url);
    await page.getByLabel("Your name").fill("Ada");
    await page.getByRole("button", { name: "Make a room" }).click();
    await page.getByRole("button", { name: "Create the room" }).click();
    await page.getByRole("log").getByText("Ada: I am here").waitFor();

    const [socket] = await Promise.all([page.waitForEvent("websocket"), page.reload()]);
    assert.equal(socket.url(), `wss://${new URL(server.url).host}/ws`);
    await until("Ada's runner", () => spot(page, "#ff00aa"));
    await chromium.closePages();
  });
});
