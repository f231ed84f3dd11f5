import { readFileSync } from "node:fs";
import { join } from "node:path";

/** One of the files in proto/. */
export function vectors(name: string): unknown {
  return JSON.parse(
    readFileSync(join(process.env.MOONTICK_ROOT ?? ".", "proto", `${name}.json`), "utf8"),
  );
}
