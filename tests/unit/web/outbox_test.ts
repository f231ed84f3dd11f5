// Typed lines, and the room's refusals of those that come too fast.

import assert from "node:assert/strict";
import { it } from "node:test";
import type { Packet } from "../../../runtime/web/src/client/schema.js";
import { Outbox } from "../../../runtime/web/src/play/outbox.js";

const say: Packet = {
  name: "say",
  rate: 1,
  fields: [{ name: "text", type: "string", source: "text" }],
};

it("sends again, in order, all the lines that a stall made too early", () => {
  const sent: unknown[] = [];
  const outbox = new Outbox((_, { text }) => sent.push(text));
  for (const text of ["one", "two", "three"]) outbox.add(say, { text });
  for (const time of [0, 2, 20]) outbox.flush(time);
  assert.deepEqual(sent.splice(0), ["one", "two", "three"]);

  outbox.retry("say", 22);
  outbox.flush(22);
  outbox.retry("say", 22);
  for (const time of [24, 26, 28]) outbox.flush(time);
  assert.deepEqual(sent, ["two", "three"]);
});
