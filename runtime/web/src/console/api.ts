// The admin API of docs/api.md, and the hooks that the console reaches it through.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { SettingInfo } from "../ui/setting.js";

export interface ServerInfo {
  version: string;
  node: string | null;
  uptime: number;
  watch: boolean;
  edit: boolean;
  /** The file of `moontick replay --serve`. */
  recording: string | null;
  threads: number;
  rooms: number;
  players: number;
  connections: number;
  load: number;
  memory: number;
  problem: string | null;
}

export interface Setting extends SettingInfo {
  value: unknown;
  reset: unknown;
}

/** Something that an edit did to live state. */
export interface EditNote {
  what: string;
  count: number;
  advice: string | null;
}

export interface SetAsideNote extends EditNote {
  seconds_left: number;
}

export interface Room {
  room: string;
  mode: string;
  name: string;
  mods: string[];
  version: string;
  stale: string | null;
  refused: string | null;
  files_differ: boolean;
  set_aside: SetAsideNote[];
  locked: boolean;
  paused: boolean;
  tick: number;
  time: number;
  tick_rate: number;
  players: number;
  bots: number;
  max_players: number;
  entities: number;
  memory: number;
  tick_ms: number;
  skipped: number;
  errors: number;
}

export interface RoomDetail extends Room {
  seats: { player: number; name: string; bot: boolean; connected: boolean }[];
  settings: Setting[];
}

export interface Mode {
  mode: string;
  title: string | null;
  mod: boolean;
  version: string | null;
  error: string | null;
  files_differ: boolean;
  rooms: number;
  stale: { room: string; error: string }[];
  set_aside: SetAsideNote[];
  settings: Setting[];
  versions: { version: string; time: number; files: string[]; live: boolean }[];
}

export interface Report {
  ms: number;
  modes: {
    mode: string;
    result: string;
    rooms: number;
    stale?: { room: string; error: string }[];
    error: string | null;
    set_aside?: EditNote[];
    restored?: EditNote[];
    warnings?: EditNote[];
  }[];
}

export interface ScriptError {
  message: string;
  traceback: string | null;
  handler: string | null;
  count?: number;
  first_tick?: number;
  time?: number;
  room?: string;
  mode?: string;
  version?: string;
  recording?: string | null;
}

export type Tone = "good" | "faint" | "bad";

export type Series = Record<string, number[] | undefined>;

/** How long a reply may take. An action may wait for a rehearsal, or for rooms to move. */
const PATIENCE_SECONDS = { reading: 5, acting: 60 };

export class ApiError extends Error {
  constructor(
    message: string,
    /** The API's, or `no_answer`. */
    readonly code: string,
  ) {
    super(message);
  }
}

/** A header holds bytes, and the server compares them with the token's UTF-8. */
const utf8Bytes = (text: string) => String.fromCharCode(...new TextEncoder().encode(text));

export class Api {
  /** Changes after every action, so that what is polled catches up at once. */
  readonly changes = new EventTarget();
  private readonly underWay = new Set<string>();

  constructor(
    private readonly token: string,
    private readonly onUnauthorized: () => void,
    readonly tell: (text: string, tone?: Tone) => void,
  ) {}

  async request<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const { response, text } = await this.send(method, path, body);
    if (response.status === 401) this.onUnauthorized();
    const isJson = response.headers.get("Content-Type") === "application/json";
    const reply = (isJson ? JSON.parse(text) : {}) as Reply & {
      error?: { code: string; message: string };
    };
    if (response.ok && isJson) return reply;
    throw new ApiError(
      reply.error?.message ?? `The server answered ${response.status}.`,
      reply.error?.code ?? "no_answer",
    );
  }

  private async send(method: string, path: string, body?: object) {
    const seconds = method === "GET" ? PATIENCE_SECONDS.reading : PATIENCE_SECONDS.acting;
    const signal = AbortSignal.timeout(1000 * seconds);
    try {
      const response = await fetch(`api/${path}`, {
        method,
        signal,
        headers: {
          Authorization: `Bearer ${utf8Bytes(this.token)}`,
          ...(body && { "Content-Type": "application/json" }),
        },
        body: body && JSON.stringify(body),
      });
      return { response, text: await response.text() };
    } catch {
      throw new ApiError(
        signal.aborted
          ? `The server has not answered for ${seconds} s.`
          : "The server doesn't answer.",
        "no_answer",
      );
    }
  }

  /** As `act`, but does nothing while the very same request is still under way. */
  async actOnce<Reply>(method: string, path: string, body?: object): Promise<Reply | undefined> {
    const key = JSON.stringify([method, path, body]);
    if (this.underWay.has(key)) return undefined;
    this.underWay.add(key);
    return this.act<Reply>(method, path, body).finally(() => this.underWay.delete(key));
  }

  /** Does something for the operator. If it fails they are told, and the result is undefined. */
  async act<Reply>(method: string, path: string, body: object = {}): Promise<Reply | undefined> {
    try {
      return await this.request<Reply>(method, path, body);
    } catch (error) {
      this.tell((error as Error).message, "bad");
      return undefined;
    } finally {
      this.changes.dispatchEvent(new Event("change"));
    }
  }
}

export const ApiContext = createContext<Api | undefined>(undefined);

/** Undefined until the server has answered. */
export const ServerContext = createContext<ServerInfo | undefined>(undefined);

export function useApi(): Api {
  const api = useContext(ApiContext);
  if (!api) throw new Error("the console's parts need an ApiContext");
  return api;
}

/**
 * Runs `job` again and again, never two at once, and not in a hidden tab. Returns how to stop.
 * A run is outdated by an action that ends during it, and the next then follows at once.
 */
export function repeat(
  api: Api,
  milliseconds: number,
  job: (isWanted: () => boolean, isOutdated: () => boolean) => Promise<void>,
): () => void {
  const stop = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let asked = 0;
  const isWanted = () => !stop.signal.aborted;
  const isOutdated = () => asked > 1;
  const run = async () => {
    clearTimeout(timer);
    if (asked++ > 0) return;
    if (!document.hidden) await job(isWanted, isOutdated);
    if (isWanted()) timer = setTimeout(() => void run(), isOutdated() ? 0 : milliseconds);
    asked = 0;
  };
  api.changes.addEventListener("change", () => void run(), { signal: stop.signal });
  void run();
  return () => {
    stop.abort();
    clearTimeout(timer);
  };
}

export interface Polled<Reply> {
  data?: Reply;
  /** Why the last try failed. `data` is then from an earlier one. */
  error?: string;
  code?: string;
}

export function usePoll<Reply>(path: string, milliseconds = 1000): Polled<Reply> {
  const api = useApi();
  const [state, setState] = useState<Polled<Reply> & { path?: string }>({});
  useEffect(
    () =>
      repeat(api, milliseconds, async (isWanted, isOutdated) => {
        const news = await api.request<Reply>("GET", path).then(
          (data) => ({ data, error: undefined, code: undefined }),
          (error: unknown) => ({ error: (error as Error).message, code: (error as ApiError).code }),
        );
        // An answer from before an action would show that action undone.
        if (!isWanted() || isOutdated()) return;
        setState((old) => ({ ...(old.path === path && old), ...news, path }));
      }),
    [api, path, milliseconds],
  );
  return state.path === path ? state : {};
}
