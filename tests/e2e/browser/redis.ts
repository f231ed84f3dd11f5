// A Redis of the test's own, on loopback.

import { freePort, Program, scratch } from "./server.js";

/** Gives its URL. */
export async function startRedis(): Promise<string> {
  const port = String(await freePort());
  const flags = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", scratch()];
  await new Program("redis-server", ...flags).printed(/Ready to accept/);
  return `redis://127.0.0.1:${port}`;
}
