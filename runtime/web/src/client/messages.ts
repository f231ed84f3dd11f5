// The built-in packets of proto/packets.json, as far as a client reads or writes them.

import type { Fields, Schema } from "./schema.js";

export const PROTOCOL_VERSION = 1;

export interface NodeAddress {
  host: string;
  http_port: number;
}

export interface Welcome {
  player: number;
  /** A secret. Give it to a later Client to be the same player. With a token: the key sent, or "". */
  key: string;
  /** Other nodes of a cluster. */
  peers?: NodeAddress[];
}

/** What `joined` and `reloaded` share. */
export interface Epoch {
  epoch: number;
  tick: number;
  tick_rate: number;
  time: number;
  schema: Schema;
}

export interface Joined extends Epoch {
  room: string;
  /** How far back the server will test a shot, in seconds. */
  rewind?: number;
  /** `held` is false for a newcomer. */
  resume?: { held: boolean };
  /** A player changed a setting or added a mod, so nothing won in it is stored. */
  custom?: boolean;
}

export interface Reloaded extends Epoch {
  version: string;
}

/** A piece of a large message. */
export interface Part {
  data: Uint8Array;
  last: boolean;
}

export interface Redirect extends NodeAddress {
  room: string;
}

/** Where a script is sending you. */
export interface Travel {
  room: string;
  mode: string;
  title: string;
}

export interface Left {
  reason: string;
  travel?: Travel;
}

/** What a script has put in `room.tags`. */
export type Tags = Record<string, string | number | boolean>;

export interface RoomListing {
  room: string;
  mode: string;
  name: string;
  players: number;
  bots?: number;
  max_players: number;
  /** It has a password. */
  locked?: boolean;
  /** Nothing won in it is stored. */
  custom?: boolean;
  mods?: string[];
  /** Whether joining by mode may pick it. */
  joinable?: boolean;
  tags?: Tags;
}

export interface ModListing {
  mod: string;
  title?: string;
  about?: string;
  version?: string;
  /** The modes that it loads with. A 1.0 server doesn't say. */
  modes?: string[];
  /** Mods that a room gets with it. */
  needs?: string[];
  conflicts?: string[];
}

export interface Lobby {
  modes: string[];
  catalog: Schema[];
  mods: ModListing[];
  rooms: RoomListing[];
}

export interface Admission {
  password?: string;
  /** The mode's join fields. */
  data?: Fields;
}

export type JoinOptions = Admission & { tags?: Tags } & ({ room: string } | { mode: string });

export interface CreateOptions extends Admission {
  mode: string;
  name?: string;
  settings?: Fields;
  mods?: string[];
}

export interface BoardRow {
  rank: number;
  player: number;
  name: string;
  score: number;
}

export interface Notice {
  level: string;
  text: string;
  file?: string;
  line?: number;
  traceback?: string;
  /** It is why the mode's files are not live, and replaces the last notice of that kind. */
  refusal?: boolean;
}

/** What your avatar's Lua mover gave to `self:emit`. */
export interface Emit {
  name: string;
  args: unknown[];
}

/** A refusal. The library's own codes are `disconnected` and `bad_message`. */
export class ServerError extends Error {
  override readonly name = "ServerError";

  constructor(
    readonly code: string,
    message: string,
    /** The name of what was refused. */
    readonly packet?: string,
  ) {
    super(message);
  }
}
