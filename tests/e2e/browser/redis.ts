// A Redis of the test's own, on loopback.

import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { Program, scratch } from "./server.js";

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

/** Gives its URL. */
export async function startRedis(): Promise<string> {
  const port = String(await freePort());
  const flags = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", scratch()];
  await new Program("redis-server", ...flags).printed(/Ready to accept/);
  return `redis://127.0.0.1:${port}`;
}
