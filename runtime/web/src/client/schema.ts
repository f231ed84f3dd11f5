// What a server says about a mode and its map. Absent keys have their defaults.

import type { ScreenOptions } from "./screens.js";

import type { Asset, Sound, SpriteSheet } from "./assets.js";

/** The values of a packet or of an object, by field name. */
export type Fields = Record<string, unknown>;

export type FieldType =
  | "bool"
  | "u8"
  | "u16"
  | "u32"
  | "i8"
  | "i16"
  | "i32"
  | "float"
  | "angle"
  | "entity"
  | "player"
  | "string"
  | "bytes"
  | "vec3"
  | "quat"
  | "any"
  | "record";

export type Visibility = string | { range?: number; sight?: boolean };

export interface Field {
  name: string;
  type: FieldType;
  fields?: Field[];
  list?: boolean;
  optional?: boolean;
  /** Its entity's Lua mover writes it, so your own avatar's is predicted. */
  predicted?: boolean;
  default?: unknown;
  min?: number;
  max?: number;
  step?: number;
  one_of?: unknown[];
  visible?: Visibility;
  show?: string;
  bind?: string;
  source?: string;
  label?: string;
  look?: unknown;
}

export interface Kind {
  name: string;
  shape?: "sphere" | "capsule" | "box";
  radius?: number;
  height?: number;
  size?: number[];
  body?: "solid" | "trigger" | "none";
  mover?: "walk" | "fly" | "seek" | "ballistic" | "client";
  /** The name of its mover, if that is written in Lua. There is then no `mover`. */
  lua_mover?: string;
  /** That mover sets its heading, as a car's does. */
  lua_turns?: boolean;
  speed?: number;
  gravity?: number;
  sync?: "tick" | "on_change";
  visible?: Visibility;
  fields?: Field[];
  look?: unknown;
}

export interface Packet {
  name: string;
  /** Set if this is only an old name, kept for clients built before a rename: the present one. */
  now?: string;
  from?: "client" | "server";
  reliable?: boolean;
  rate?: number;
  /** It is refused unless one of these screens is open. */
  screen?: string[];
  fields?: Field[];
  bind?: string;
  label?: string;
  look?: unknown;
}

export interface Setting {
  name: string;
  value?: unknown;
  default?: unknown;
  min?: number;
  max?: number;
  whole?: boolean;
  one_of?: unknown[];
  doc?: string;
  locked?: boolean;
}

export interface Schema {
  mode: string;
  title?: string;
  tick_rate?: number;
  snapshot_rate?: number;
  max_players?: number;
  input?: "tick" | "on_change";
  /** With "y" the game is seen from the side. The default is "z". */
  up?: "y" | "z";
  /** What becomes of a room whose creator changed a setting or added a mod. */
  custom_rooms?: "unsaved" | "saved" | "none";
  mods?: string[];
  join_fields?: Field[];
  input_fields?: Field[];
  player_fields?: Field[];
  room_fields?: Field[];
  kinds?: Kind[];
  packets?: Packet[];
  screens?: ScreenOptions[];
  settings?: Setting[];
  sprites?: SpriteSheet[];
  sounds?: Sound[];
  assets?: Asset[];
  look?: unknown;
}

export const DEFAULT_RADIUS = 0.5;

const INTEGER_RANGES: Partial<Record<FieldType, [number, number]>> = {
  u8: [0, 2 ** 8 - 1],
  u16: [0, 2 ** 16 - 1],
  u32: [0, 2 ** 32 - 1],
  i8: [-(2 ** 7), 2 ** 7 - 1],
  i16: [-(2 ** 15), 2 ** 15 - 1],
  i32: [-(2 ** 31), 2 ** 31 - 1],
};

export function named<T extends { name: string }>(
  items: readonly T[] | undefined,
  name: string,
): T | undefined {
  return items?.find((item) => item.name === name);
}

export function isInteger(field: Field): boolean {
  return field.type in INTEGER_RANGES;
}

export function isNumber(field: Field): boolean {
  return isInteger(field) || field.type === "float" || field.type === "angle";
}

/** The nearest number that the field accepts. */
export function fit(field: Field, value: number): number {
  const [lowest, highest] = INTEGER_RANGES[field.type] ?? [-Infinity, Infinity];
  const whole = isInteger(field) ? Math.round(value) : value;
  return Math.min(Math.max(whole, field.min ?? lowest), field.max ?? highest);
}

/** What a field reads as until something sets it. */
export function defaultOf(field: Field): unknown {
  if (field.default != null) return field.default;
  if (field.optional) return undefined;
  if (field.list) return [];
  if (field.one_of?.length) return field.one_of[0];
  if (isNumber(field)) return fit(field, 0);
  switch (field.type) {
    case "bool":
      return false;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array();
    case "vec3":
      return [0, 0, 0];
    case "quat":
      return [0, 0, 0, 1];
    case "record":
      return defaultsOf(field.fields);
    default:
      return undefined;
  }
}

export function defaultsOf(fields: readonly Field[] = []): Fields {
  const entries = fields.map((field) => [field.name, defaultOf(field)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
