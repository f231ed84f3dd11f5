// The hints of docs/hints.md. A script can put anything in a `look`, so every member is unknown
// until a Scope has evaluated it, and a wrong one is ignored.

import { named, type Field, type Fields, type Kind, type Schema } from "../client/schema.js";

type Hints<Key extends string> = { readonly [key in Key]?: unknown };

export type ModeLook = Hints<
  | "about"
  | "help"
  | "icon"
  | "color"
  | "player_color"
  | "move"
  | "aim"
  | "span"
  | "fog"
  | "allies"
  | "minimap"
  | "scoreboard"
  | "banners"
  | "hud"
  | "areas"
  | "leaderboards"
  | "music"
>;
export type EntityLook = Hints<
  | "shape"
  | "color"
  | "outline"
  | "radius"
  | "scale"
  | "opacity"
  | "glow"
  | "icon"
  | "label"
  | "barrel"
  | "turn"
  | "spin"
  | "trail"
  | "ring"
  | "outside"
  | "layer"
  | "when"
  | "minimap"
  | "material"
  | "emits"
  | "sprite"
  | "clip"
  | "tint"
  | "flip"
  | "particles"
  | "sound"
  | "at"
  | "x"
  | "y"
>;
export type MapLook = Hints<
  "ground" | "wall" | "outside" | "grid" | "stars" | "bands" | "water" | "scenery"
>;
export type ParticleLook = Hints<
  | "count"
  | "rate"
  | "color"
  | "size"
  | "speed"
  | "seconds"
  | "gravity"
  | "angle"
  | "spread"
  | "glow"
  | "sprite"
  | "clip"
  | "when"
>;
export type FieldLook = Hints<
  | "when"
  | "order"
  | "color"
  | "icon"
  | "text"
  | "max"
  | "overhead"
  | "item"
  | "seconds"
  | "options"
  | "send"
  | "keys"
>;
export type ActionLook = Hints<"when" | "hold" | "icon" | "sub" | "order" | "preview" | "arc">;
export type EffectLook = Hints<
  | "effect"
  | "from"
  | "to"
  | "at"
  | "width"
  | "radius"
  | "shake"
  | "sound"
  | "volume"
  | "pitch"
  | "sprite"
  | "clip"
  | "text"
  | "sub"
  | "color"
  | "seconds"
  | "when"
>;

const EMPTY: Fields = Object.freeze({});

export function isTable(value: unknown): value is Fields {
  return (
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !ArrayBuffer.isView(value)
  );
}

export function table(value: unknown): Fields {
  return isTable(value) ? value : EMPTY;
}

/** One item stands for a list of one. */
export function list(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return value == null ? [] : [value];
}

export function tables(value: unknown): Fields[] {
  return list(value).filter(isTable);
}

export function word(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function finite(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** A table's own member: a player's word, used as a key, must not find `constructor`. */
export function own(values: Fields, key: string): unknown {
  return Object.hasOwn(values, key) ? values[key] : undefined;
}

export const modeLook = (schema: Pick<Schema, "look">): ModeLook => table(schema.look);
export const fieldLook = (field: Field): FieldLook => table(field.look);
export const kindLook = (kind: Kind | undefined): EntityLook => table(kind?.look);

export function kindOf(schema: Schema, entity: { kind: string } | undefined): Kind | undefined {
  return entity && named(schema.kinds, entity.kind);
}

/** "respawn_at" reads "Respawn at". */
export function humanized(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function labelOf(declared: { name: string; label?: string }): string {
  return declared.label ?? humanized(declared.name);
}

export function inOrder<T extends { look?: unknown }>(items: readonly T[]): T[] {
  const place = (item: T) => finite(table(item.look).order) ?? 0;
  return [...items].sort((a, b) => place(a) - place(b));
}

export function shown(fields: readonly Field[] | undefined, ...ways: string[]): Field[] {
  return inOrder((fields ?? []).filter((field) => ways.includes(field.show ?? "")));
}
