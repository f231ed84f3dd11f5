// A declared field as something to read: on a bar, in the HUD or on the scoreboard.

import { clamp } from "../client/geometry.js";
import type { Field } from "../client/schema.js";
import { memberOf, textOf, type Datum } from "./datum.js";
import { fieldLook, finite } from "./looks.js";
import type { Scope, Span } from "./scope.js";

export interface Bar {
  /** From 0 to 1. */
  fill: number;
  color: string;
}

/** Whether the viewer was sent the field, and its `when` holds. */
export function isShowing(scope: Scope, field: Field, subject: Datum): boolean {
  return memberOf(subject, field.name) !== undefined && scope.holds(fieldLook(field).when, subject);
}

export function barOf(scope: Scope, field: Field, subject: Datum): Bar {
  const look = fieldLook(field);
  const full = scope.number(look.max, subject) ?? field.max ?? finite(field.default) ?? 1;
  const fill = full > 0 ? clamp(Number(memberOf(subject, field.name)) / full || 0, 0, 1) : 0;
  const warning = fill > 0.55 ? "#6fe08f" : fill > 0.25 ? "#ffd166" : "#ff6464";
  return { fill, color: scope.color(look.color, subject) ?? warning };
}

export function readingOf(scope: Scope, field: Field, subject: Datum): Span[] {
  const { text } = fieldLook(field);
  if (text !== undefined) return scope.spans(text, subject);
  const value = memberOf(subject, field.name);
  if (field.show === "bar" && typeof value === "number")
    return [{ text: textOf(value < 1 ? value : Math.floor(value)) }];
  return scope.spans(`{${field.name}}`, subject);
}

/** Zero once a countdown has ended. */
export function secondsLeft(scope: Scope, field: Field, subject: Datum): number {
  return Math.max(0, (finite(memberOf(subject, field.name)) ?? 0) - scope.scene.world.time);
}
