// Real servers on free loopback ports. Nothing here sleeps for a fixed time: each wait is for a
// condition, and fails after PATIENCE.

import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

export const ROOT = process.env.MOONTICK_ROOT ?? process.cwd();
export const HERE = join(ROOT, "tests/e2e/browser");
export const PATIENCE = 45_000;
export const TOKEN = "the+admin-token";
export const BINARY = process.env.MOONTICK ?? join(ROOT, "build/moontick");

const children = new Set<ChildProcess>();
const folders: string[] = [];

/** Ends every process that was started here, and removes every folder that was made. */
export function cleanUp(): void {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders.splice(0))
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
process.on("exit", cleanUp);

export async function until<T>(
  what: string,
  probe: () => T | null | undefined | Promise<T | undefined>,
): Promise<T> {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline;) {
    const result = await probe();
    if (result !== undefined && result !== null && result !== false) return result;
    await pause(50);
  }
  assert.fail(`timed out waiting for ${what}`);
}

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "moontick-web-"));
  folders.push(folder);
  return folder;
}

export class Program {
  output = "";
  readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;

  constructor(command: string, ...parameters: string[]) {
    this.child = spawn(command, parameters, { env: { ...process.env, TMPDIR: scratch() } });
    children.add(this.child);
    this.ended = once(this.child, "exit");
    for (const stream of [this.child.stdout, this.child.stderr])
      stream?.on("data", (text) => (this.output += String(text)));
  }

  /** What the pattern's first group matches in the output, once it does. */
  async printed(pattern: RegExp): Promise<string> {
    const match = await until(`${pattern.source} to be printed`, () => {
      const found = pattern.exec(this.output);
      assert(found ?? this.child.exitCode === null, this.output);
      return found;
    });
    return match[1] ?? match[0];
  }

  async stop(): Promise<void> {
    this.child.kill("SIGTERM");
    await this.ended;
  }
}

/** A copy of the modes in this folder, for a test to edit. */
export function copyModes(): string {
  const folder = scratch();
  cpSync(join(HERE, "modes"), folder, { recursive: true });
  return folder;
}

/** Saves as a careful editor does, so that the watcher never reads half a file. */
export function edit(path: string, old: string, replacement: string): void {
  const source = readFileSync(path, "utf8");
  assert(source.includes(old), `${path} has no "${old}"`);
  writeFileSync(`${path}.new`, source.replace(old, replacement));
  renameSync(`${path}.new`, path);
}

export class Server {
  private constructor(
    readonly program: Program,
    readonly url: string,
    readonly enetPort: string,
    private readonly flags: string[],
  ) {}

  /** Later flags win. */
  static async start(...flags: string[]): Promise<Server> {
    const usual = [
      "--port",
      "0",
      "--http-port",
      "0",
      "--admin-token",
      TOKEN,
      "--data",
      scratch(),
      "--threads",
      "1",
      ...(process.env.MOONTICK_NGINX ? ["--trusted-proxy", "127.0.0.1"] : []),
    ];
    const program = new Program(BINARY, "run", ...usual, ...flags);
    await program.printed(/Ready/);
    return new Server(
      program,
      await program.printed(/Play: +(\S+:\d+)/),
      await program.printed(/ENet: .*:(\d+)/),
      [...usual, ...flags],
    );
  }

  get socket(): string {
    return `${this.url.replace("http", "ws")}/ws`;
  }

  /** Once stopped: the same port and the same data. */
  startAgain(): Promise<Server> {
    return Server.start(...this.flags, "--http-port", new URL(this.url).port);
  }

  async api<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(`${this.url}/api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${TOKEN}` },
      body: body && JSON.stringify(body),
    });
    const reply = await response.text();
    assert(response.ok, reply);
    return JSON.parse(reply) as Reply;
  }

  async open(mode: string, options: object = {}): Promise<string> {
    return (await this.api<{ room: string }>("POST", "rooms", { mode, ...options })).room;
  }

  async lua(room: string, code: string): Promise<string> {
    const { ok, text } = await this.api<{ ok: boolean; text: string }>(
      "POST",
      `rooms/${room}/eval`,
      { code },
    );
    assert(ok, text);
    return text;
  }
}
