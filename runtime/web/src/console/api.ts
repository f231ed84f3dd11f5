// The admin API of docs/api.md, and the hooks that the console reaches it through.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { SettingInfo } from "../ui/setting.js";

export interface ServerInfo {
  version: string;
  node: string | null;
  uptime: number;
  watch: boolean;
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
  recording?: string | null;
}

export type Series = Record<string, number[] | undefined>;

export class Api {
  /** Changes after every action, so that what is polled catches up at once. */
  readonly changes = new EventTarget();

  constructor(
    private readonly token: string,
    private readonly onUnauthorized: () => void,
    readonly tell: (text: string, bad?: boolean) => void,
  ) {}

  async request<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(`api/${path}`, {
      method,
      headers: {
        Authorization: `Bearer ${this.token}`,
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
    }).catch(() => {
      throw new Error("The server doesn't answer.");
    });
    if (response.status === 401) this.onUnauthorized();
    const reply = (await response.json().catch(() => ({}))) as Reply & {
      error?: { message: string };
    };
    if (!response.ok)
      throw new Error(reply.error?.message ?? `The server answered ${response.status}.`);
    return reply;
  }

  /** Does something for the operator. If it fails they are told, and the result is undefined. */
  async act<Reply>(method: string, path: string, body: object = {}): Promise<Reply | undefined> {
    try {
      return await this.request<Reply>(method, path, body);
    } catch (error) {
      this.tell((error as Error).message, true);
      return undefined;
    } finally {
      this.changes.dispatchEvent(new Event("change"));
    }
  }
}

export const ApiContext = createContext<Api | undefined>(undefined);

export function useApi(): Api {
  const api = useContext(ApiContext);
  if (!api) throw new Error("the console's parts need an ApiContext");
  return api;
}

/** Runs `job` again and again, never two at once, and not in a hidden tab. Returns how to stop. */
export function repeat(
  api: Api,
  milliseconds: number,
  job: (isWanted: () => boolean) => Promise<void>,
): () => void {
  const stop = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let asked = 0;
  const run = async () => {
    clearTimeout(timer);
    if (asked++ > 0) return;
    if (!document.hidden) await job(() => !stop.signal.aborted);
    if (!stop.signal.aborted) timer = setTimeout(() => void run(), asked > 1 ? 0 : milliseconds);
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
}

export function usePoll<Reply>(path: string, milliseconds = 1000): Polled<Reply> {
  const api = useApi();
  const [state, setState] = useState<Polled<Reply> & { path?: string }>({});
  useEffect(
    () =>
      repeat(api, milliseconds, async (isWanted) => {
        const news = await api.request<Reply>("GET", path).then(
          (data) => ({ data, error: undefined }),
          (error: unknown) => ({ error: (error as Error).message }),
        );
        if (isWanted()) setState((old) => ({ ...(old.path === path && old), ...news, path }));
      }),
    [api, path, milliseconds],
  );
  return state.path === path ? state : {};
}
