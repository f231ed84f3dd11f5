// What a mode lets the player do, and what stands for each of its binds on a gamepad.

import type { Kind } from "../client/schema.js";
import { labelOf, table } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { canSend, clientPackets, withSource } from "./choices.js";
import type { PadButton } from "./gamepad.js";
import { flies } from "./steering.js";

export interface Control {
  bind: string;
  label: string;
  /** What holding it does. */
  held?: "hold" | "hold to charge";
  /** A finger needs a button for it, since none on the page does all that the bind does. */
  touch: boolean;
  enabled: boolean;
}

const TRIGGERS: [string, PadButton][] = [
  ["mouse1", "RT"],
  ["mouse2", "LT"],
];
const PAGE_BUTTONS: [string, PadButton][] = [["tab", "View"]];
const FREE_BUTTONS: PadButton[] = ["A", "X", "Y", "B", "LB", "RB", "LS", "RS"];

/** A mode with nothing to draw is played at a table. */
export function isTable(scope: Scope): boolean {
  return !scope.scene.schema.kinds?.length;
}

export function moves(scope: Scope): boolean {
  return !isTable(scope) && scope.look.move !== "none";
}

export function aims(scope: Scope): boolean {
  return !isTable(scope) && scope.look.aim !== false && scope.look.move !== "cursor";
}

/** Whether moving and aiming do anything that the page can tell, and so are worth explaining. */
export function steersSomething(scope: Scope): boolean {
  const isSteered = ({ mover, lua_mover }: Kind) =>
    lua_mover !== undefined || mover === "walk" || mover === "fly" || mover === "client";
  return (
    scope.look.move !== undefined ||
    scope.me?.avatar !== undefined ||
    (scope.scene.schema.kinds ?? []).some(isSteered)
  );
}

export function controlsOf(scope: Scope): Control[] {
  const inputs = (scope.scene.schema.input_fields ?? []).flatMap((field): Control[] =>
    field.bind === undefined
      ? []
      : [{ bind: field.bind, label: labelOf(field), touch: true, enabled: true }],
  );
  const packets = clientPackets(scope).flatMap((packet): Control[] => {
    if (packet.bind === undefined) return [];
    const charged = withSource(packet, "charge").length > 0;
    const held = charged ? "hold to charge" : table(packet.look).hold === true ? "hold" : undefined;
    const buttonSends = packet.label !== undefined && withSource(packet, "choice").length === 0;
    const touch = held !== undefined || !buttonSends;
    return [
      { bind: packet.bind, label: labelOf(packet), held, touch, enabled: canSend(scope, packet) },
    ];
  });
  const screens = (scope.scene.schema.screens ?? []).flatMap(({ bind, ...screen }): Control[] =>
    bind === undefined ? [] : [{ bind, label: labelOf(screen), touch: false, enabled: true }],
  );
  const flight = moves(scope) && flies(scope) ? Object.entries({ r: "Climb", f: "Dive" }) : [];
  return [
    ...inputs,
    ...packets,
    ...screens,
    ...flight.map(([bind, label]) => ({ bind, label, touch: true, enabled: true })),
  ];
}

/** By bind. The space bar is A. At a table, A and B are for choosing among the cards. */
export function padButtonsOf(scope: Scope): Map<string, PadButton> {
  const buttons = new Map([...TRIGGERS, ...PAGE_BUTTONS]);
  const free = FREE_BUTTONS.filter((button) => !isTable(scope) || !["A", "B"].includes(button));
  const binds = controlsOf(scope).map(({ bind }) => bind);
  binds.sort((a, b) => Number(b === "space") - Number(a === "space"));
  for (const bind of binds) {
    const button = buttons.get(bind) ?? free.shift();
    if (button) buttons.set(bind, button);
  }
  return buttons;
}
