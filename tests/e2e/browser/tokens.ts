// Tokens as a studio's backend signs them.

import { createHmac } from "node:crypto";

export const SECRET = "a secret of the studio's backend, long enough";

export function sign(sub: string, seconds = 600): string {
  const signed = [{ alg: "HS256" }, { sub, exp: Date.now() / 1000 + seconds }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", SECRET).update(signed).digest("base64url")}`;
}
