// With MOONTICK_NGINX set, pages are opened through a real nginx with TLS, configured from the
// example that we ship.

import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { certificate } from "./certificate.js";
import { freePort, Program, ROOT, scratch, until } from "./server.js";

export const BEHIND_NGINX = Boolean(process.env.MOONTICK_NGINX);

/** By the server's port. */
const proxies = new Map<string, Promise<number>>();

function listens(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.end())));
    socket.on("error", () => resolve(false));
  });
}

async function start(serverPort: string): Promise<number> {
  const [port, folder] = [await freePort(), scratch()];
  const site = readFileSync(join(ROOT, "examples/deploy/nginx.conf"), "utf8")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(/\S+fullchain\.pem/, certificate().certificate)
    .replace(/\S+privkey\.pem/, certificate().key)
    .replaceAll(":7780", `:${serverPort}`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((name) => `${name}_temp_path ${folder};`)
    .join(" ");
  const whole = `daemon off; master_process off; pid ${folder}/pid; events {}
    http { access_log off; ${temporary}\n${site} }`;
  writeFileSync(join(folder, "nginx.conf"), whole);
  const nginx = new Program("/usr/sbin/nginx", "-e", "stderr", "-c", join(folder, "nginx.conf"));
  await until("nginx to listen", () => {
    if (nginx.child.exitCode !== null) throw new Error(nginx.output);
    return listens(port);
  });
  return port;
}

export async function throughNginx(address: string): Promise<string> {
  const url = new URL(address);
  if (url.protocol !== "http:") return address;
  const proxy = proxies.get(url.port) ?? start(url.port);
  proxies.set(url.port, proxy);
  url.protocol = "https:";
  url.port = String(await proxy);
  return url.href;
}
