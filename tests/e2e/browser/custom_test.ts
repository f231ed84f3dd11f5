import assert from "node:assert/strict";
import { after, it } from "node:test";
import { Chromium } from "./browser.js";
import { cleanUp, copyModes, Server } from "./server.js";

after(cleanUp);

it("says that a custom room saves nothing: in the form, the match and the lobby", async (test) => {
  const [server, chromium] = await Promise.all([Server.start(copyModes()), Chromium.launch()]);
  test.after(() => chromium.close());
  const ada = await chromium.open(server.url);
  const warning = ada.getByText("this is a custom room");
  await ada.getByRole("button", { name: "Make a room" }).click();
  await ada.getByLabel("reward", { exact: true }).waitFor();
  assert(!(await warning.isVisible()));
  await ada.getByLabel("reward", { exact: true }).fill("3");
  await warning.waitFor();
  await ada.getByRole("button", { name: "Create the room" }).click();
  await ada.locator(".menu").getByText("custom: not saved").waitFor();

  const bob = await chromium.open(server.url);
  await bob.locator(".listing").getByText("custom: not saved").waitFor();
  await bob.getByRole("button", { name: "Play", exact: true }).click();
  await bob.locator(".menu").waitFor();
  assert.equal(await bob.getByText("custom: not saved").count(), 0);
  await chromium.closePages();
});
