// Evaluates the little language of docs/hints.md against one scene: paths, values, colours, texts
// and conditions.

import type { Point } from "../client/geometry.js";
import { named, type Field, type Fields } from "../client/schema.js";
import {
  datumOf,
  EntityDatum,
  entityDatum,
  isTrue,
  memberOf,
  PlayerDatum,
  playerDatum,
  pointOf,
  rawOf,
  RecordDatum,
  textOf,
  type Datum,
  type Scene,
} from "./datum.js";
import { finite, isTable, modeLook, own, table, type ModeLook } from "./looks.js";
import { colorOfNumber, colorOfWord } from "./palette.js";

/** A stretch of a text. A player's name has their colour. */
export interface Span {
  text: string;
  color?: string;
}

const COMPARISON = /^(\S+?)\s*(==|~=|!=|<=|>=|<|>)\s*(.+)$/;
const PLACEHOLDER = /\{([\w.]+(?::\w+)?)\}/;
const LITERALS = new Map<string, Datum>([
  ["true", true],
  ["false", false],
  ["nil", undefined],
]);

export function clock(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

function compare(left: Datum, operator: string, right: Datum): boolean {
  if (operator === "==") return rawOf(left) === rawOf(right);
  if (operator === "~=" || operator === "!=") return rawOf(left) !== rawOf(right);
  if (typeof left !== "number" || typeof right !== "number") return false;
  if (left === right) return operator.endsWith("=");
  return left < right === operator.startsWith("<");
}

export class Scope {
  readonly look: ModeLook;
  readonly me: PlayerDatum | undefined;
  readonly room: RecordDatum;
  private readonly playerColors = new Map<number, string>();

  constructor(readonly scene: Scene) {
    const { schema, world } = scene;
    this.look = modeLook(schema);
    this.me = playerDatum(scene, scene.me);
    this.room = this.record(
      { time: world.time, tick: world.tick, ...world.room },
      schema.room_fields,
    );
  }

  record(values: Fields, declared: readonly Field[] | undefined): RecordDatum {
    return new RecordDatum(this.scene, values, declared);
  }

  entity(id: number | undefined): EntityDatum | undefined {
    return entityDatum(this.scene, id);
  }

  players(): PlayerDatum[] {
    return Array.from(
      this.scene.world.players.values(),
      (player) => new PlayerDatum(this.scene, player),
    );
  }

  path(path: string, subject: Datum): Datum {
    const [first = "", ...rest] = path.split(".");
    if (first !== "settings") return rest.reduce(memberOf, this.root(first, subject));
    const setting = named(this.scene.schema.settings, rest.shift() ?? "");
    return rest.reduce(memberOf, datumOf(this.scene, setting?.value ?? setting?.default));
  }

  /** A constant as it is, or else what a `{ by }` or `{ when }` table gives. */
  value(hint: unknown, subject: Datum): unknown {
    const end = this.settle(hint, subject);
    if (!isTable(end)) return end;
    const found = this.path(String(end.by), subject);
    if (typeof found !== "number") return found;
    return found * (this.number(end.scale, subject) ?? 1) + (this.number(end.offset, subject) ?? 0);
  }

  /** Here a string can only be a path, so it needs no `{ by }` around it. */
  number(hint: unknown, subject: Datum): number | undefined {
    const value = this.value(hint, subject);
    return finite(typeof value === "string" ? this.path(value, subject) : value);
  }

  word(hint: unknown, subject: Datum): string | undefined {
    const value = this.value(hint, subject);
    return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
  }

  color(hint: unknown, subject: Datum): string | undefined {
    const value = this.value(hint, subject);
    if (typeof value === "string") return value === "" ? undefined : colorOfWord(value);
    if (typeof value === "number" || typeof value === "boolean")
      return colorOfNumber(Number(value));
    if (value instanceof EntityDatum)
      return value.owner ? this.playerColor(value.owner) : colorOfNumber(value.raw);
    return value instanceof PlayerDatum ? this.playerColor(value) : undefined;
  }

  playerColor(player: PlayerDatum): string {
    let color = this.playerColors.get(player.raw);
    if (color === undefined) {
      // Entered first, since the hint may lead back to this player.
      const fallback = colorOfNumber(player.raw);
      this.playerColors.set(player.raw, fallback);
      color = this.color(this.look.player_color, player) ?? fallback;
      this.playerColors.set(player.raw, color);
    }
    return color;
  }

  point(path: unknown, subject: Datum): Point | undefined {
    return typeof path === "string" ? pointOf(this.path(path, subject)) : undefined;
  }

  /** An absent condition holds. */
  holds(condition: unknown, subject: Datum): boolean {
    if (typeof condition !== "string") return condition !== false;
    return condition
      .split(" or ")
      .some((clause) => clause.split(" and ").every((term) => this.term(term.trim(), subject)));
  }

  spans(hint: unknown, subject: Datum): Span[] {
    const value = this.settle(hint, subject);
    // Only the script's own words are a template. What `by` finds may be a player's.
    if (isTable(value)) return [{ text: textOf(this.value(value, subject) as Datum) }];
    if (typeof value !== "string" && typeof value !== "number") return [];
    return String(value)
      .split(PLACEHOLDER)
      .map((piece, index) => (index % 2 === 0 ? { text: piece } : this.placeholder(piece, subject)))
      .filter((span) => span.text !== "");
  }

  text(hint: unknown, subject: Datum): string {
    return this.spans(hint, subject)
      .map((span) => span.text)
      .join("");
  }

  /** What allies agree on: undefined where the mode has no sides, or the player is on none. */
  side(player: PlayerDatum | undefined): string | undefined {
    if (typeof this.look.allies !== "string") return undefined;
    return textOf(this.path(this.look.allies, player)) || undefined;
  }

  isAlly(player: PlayerDatum | undefined): boolean {
    if (!player || !this.me) return false;
    const side = this.side(player);
    return player.raw === this.me.raw || (side !== undefined && side === this.side(this.me));
  }

  /** Follows cases and conditions to a constant, or to a `{ by }` that gives what it finds. */
  private settle(hint: unknown, subject: Datum): unknown {
    if (!isTable(hint)) return hint;
    if (typeof hint.by !== "string")
      return this.settle(this.holds(hint.when, subject) ? hint.value : hint.default, subject);
    const found = this.path(hint.by, subject);
    const chosen = found === undefined ? undefined : caseOf(hint, found);
    if (chosen !== undefined) return this.settle(chosen, subject);
    const falls = found === undefined || (hasCases(hint) && "default" in hint);
    return falls ? this.settle(hint.default, subject) : hint;
  }

  private root(name: string, subject: Datum): Datum {
    if (name === "self") return subject;
    if (name === "me") return this.me;
    return name === "room" ? this.room : memberOf(subject, name);
  }

  private term(term: string, subject: Datum): boolean {
    if (term.startsWith("not ")) return !this.term(term.slice("not ".length).trim(), subject);
    const [, left, operator, right] = COMPARISON.exec(term) ?? [];
    if (!left || !operator || !right) return isTrue(this.path(term, subject));
    return compare(this.path(left, subject), operator, this.operand(right, subject));
  }

  private operand(text: string, subject: Datum): Datum {
    if (/^(["']).*\1$/.test(text)) return text.slice(1, -1);
    if (LITERALS.has(text)) return LITERALS.get(text);
    if (Number.isFinite(Number(text))) return Number(text);
    return text === "me" || text === "self" || text.includes(".") ? this.path(text, subject) : text;
  }

  private placeholder(placeholder: string, subject: Datum): Span {
    const [path = "", format = ""] = placeholder.split(":");
    const datum = this.path(path, subject);
    const player = datum instanceof EntityDatum ? datum.owner : datum;
    if (player instanceof PlayerDatum)
      return { text: player.text(), color: this.playerColor(player) };
    if (typeof datum !== "number") return { text: textOf(datum) };
    if (format === "clock") return { text: clock(datum) };
    if (format === "left") {
      const left = Math.max(0, datum - this.scene.world.time);
      return { text: left < 60 ? String(Math.ceil(left)) : clock(left) };
    }
    return { text: /^\d$/.test(format) ? datum.toFixed(Number(format)) : textOf(datum) };
  }
}

const VALUE_KEYS = ["by", "default", "scale", "offset"];

function hasCases(hint: Fields): boolean {
  return Object.keys(hint).some((key) => !VALUE_KEYS.includes(key));
}

function caseOf(hint: Fields, found: Datum): unknown {
  if (Array.isArray(hint.values))
    return typeof found === "number" ? hint.values[found - 1] : undefined;
  const key = typeof found === "object" ? found.text() : String(found);
  if ("values" in hint) return own(table(hint.values), key);
  return VALUE_KEYS.includes(key) ? undefined : own(hint, key);
}
