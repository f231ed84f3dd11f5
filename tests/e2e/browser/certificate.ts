// A certificate made for a test.

import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./server.js";

/** The paths of both files, and the flag with which Chromium trusts it. */
function makeCertificate(): { certificate: string; key: string; trust: string } {
  const [certificate, key] = [join(scratch(), "cert.pem"), join(scratch(), "key.pem")];
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test";
  execFileSync("openssl", [...request.split(" "), "-out", certificate, "-keyout", key], {
    stdio: "pipe",
  });
  const { publicKey } = new X509Certificate(readFileSync(certificate));
  const pin = createHash("sha256")
    .update(publicKey.export({ type: "spki", format: "der" }))
    .digest("base64");
  return { certificate, key, trust: `--ignore-certificate-errors-spki-list=${pin}` };
}

let made: ReturnType<typeof makeCertificate> | undefined;

/** Always the same, since Chromium takes that flag only once. */
export const certificate = () => (made ??= makeCertificate());
