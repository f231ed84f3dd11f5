// The generated TypeScript, with the client library, against the echo mode. It prints what came back.

import { Client } from "moontick-client";
import { onPacket, send, type AskPacket, type JoinFields } from "./echo.js";

const client = await Client.connect(process.argv[2] ?? "", { name: "ts" });
const data: JoinFields = { hat: "top" };
await client.joinRoom({ mode: "echo", data });

const ask: AskPacket = {
  flag: true,
  small: -5,
  large: 4000000000,
  real: 0.1,
  text: "Zoë",
  blob: Uint8Array.of(0, 255),
  at: [1, 2, 3],
  turn: [0, 0, 0, 1],
  who: 1,
  extra: 5,
  levels: [1, 200],
  pack: [{ item: "rope" }],
};
onPacket(client, "answer", (it) => {
  const values = [it.small, it.large, it.real, it.text, it.blob[1], it.at[2], it.turn[3], it.extra];
  console.log([...values, it.levels[1], it.pack[0]?.item, it.default].join(" "));
  client.close();
});
send(client, "ask", ask);

export function mistakes(): JoinFields {
  // @ts-expect-error: only the server sends it
  send(client, "answer", ask);
  // @ts-expect-error: a field of the wrong type
  send(client, "ask", { ...ask, small: "5" });
  // @ts-expect-error: not one of the choices
  return { hat: "bowler" };
}
