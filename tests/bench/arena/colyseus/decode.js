// Turns the `raw` lines of the players' trace into `saw` lines, with Colyseus's own decoder.
// Other lines pass through. See ../players.c.
import { createInterface } from "node:readline";
import { Protocol } from "@colyseus/core";
import { decode, Reflection } from "@colyseus/schema";

const witnesses = new Map();

function readHandshake(bytes) {
  const at = { offset: 1 };
  at.offset += 1 + bytes[at.offset]; // the reconnection token
  at.offset += 1 + bytes[at.offset]; // the serializer's name
  const size = decode.number(bytes, at);
  return Reflection.decode(bytes.subarray(at.offset, at.offset + size));
}

for await (const line of createInterface({ input: process.stdin })) {
  const [kind, player, time, session, hex] = line.split(" ");
  if (kind !== "raw") {
    console.log(line);
    continue;
  }
  const bytes = Buffer.from(hex, "hex");
  if (bytes[0] === Protocol.JOIN_ROOM) {
    witnesses.set(player, readHandshake(bytes));
    continue;
  }
  const decoder = witnesses.get(player);
  decoder.decode(bytes, { offset: 1 });
  const { fighters } = decoder.state;
  let hits = 0;
  fighters.forEach(({ score, health }) => (hits += 4 * score + (100 - health) / 25));
  console.log(`saw ${player} ${time} ${fighters.get(session).angle} ${fighters.size} ${hits}`);
}
