// What a client packet still needs from the player, and the options that they have.

import { defaultsOf, isNumber, type Field, type Fields, type Packet } from "../client/schema.js";
import { datumOf, ListDatum, PlayerDatum, rawOf, textOf, type Datum } from "../hints/datum.js";
import { fieldLook, inOrder, list, humanized, table, word } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";

/** A list's item as a card or a button. */
export interface Face {
  text: string;
  sub: string;
  icon: string;
  color: string | undefined;
  enabled: boolean;
}

export interface Option extends Face {
  value: unknown;
  bind: string | undefined;
}

export function faceOf(scope: Scope, hint: unknown, item: Datum): Face {
  const look = table(hint);
  const icon = scope.text(look.icon, item);
  const plain = typeof item === "string" ? humanized(item) : textOf(item);
  return {
    text: look.text === undefined ? plain : scope.text(look.text, item),
    sub: scope.text(look.sub, item),
    icon,
    color:
      scope.color(look.color, item) ??
      (item instanceof PlayerDatum ? scope.playerColor(item) : undefined),
    enabled: scope.holds(look.when, item),
  };
}

function itemsOf(scope: Scope, field: Field): Datum[] {
  const path = word(fieldLook(field).options);
  if (path !== undefined) {
    const found = scope.path(path, scope.me);
    return found instanceof ListDatum ? found.items() : [];
  }
  if (field.type === "player")
    return scope.players().filter((player) => player.raw !== scope.scene.me);
  return (field.one_of ?? (field.type === "bool" ? [true, false] : [])).map((value) =>
    datumOf(scope.scene, value),
  );
}

export function optionsOf(scope: Scope, field: Field): Option[] {
  const look = fieldLook(field);
  const valueOf = (item: Datum, index: number) => {
    if (typeof look.send === "string") return rawOf(scope.path(look.send, item));
    return look.options !== undefined && isNumber(field) ? index + 1 : rawOf(item);
  };
  return itemsOf(scope, field).map((item, index) => ({
    ...faceOf(scope, look.item, item),
    value: valueOf(item, index),
    bind: list(look.keys)[index]?.toString(),
  }));
}

export function withSource(packet: Packet, ...sources: string[]): Field[] {
  return inOrder((packet.fields ?? []).filter((field) => sources.includes(field.source ?? "")));
}

/** The packet as it would be sent. A choice from a list reads as its item, so hints can look inside. */
export function draftDatum(scope: Scope, packet: Packet, values: Fields): Datum {
  const filled = { ...defaultsOf(packet.fields), ...values };
  for (const field of withSource(packet, "choice")) {
    const { options, send } = fieldLook(field);
    if (options === undefined || send !== undefined || !isNumber(field)) continue;
    filled[field.name] = rawOf(itemsOf(scope, field)[Number(values[field.name]) - 1]);
  }
  return scope.record(filled, packet.fields);
}

/** The next field that only the player can fill: choices, then texts, then places on the map. */
export function nextQuestion(scope: Scope, packet: Packet, values: Fields): Field | undefined {
  const subject = draftDatum(scope, packet, values);
  return [
    ...withSource(packet, "choice"),
    ...withSource(packet, "text"),
    ...withSource(packet, "cursor", "target"),
  ].find(
    (field) => !Object.hasOwn(values, field.name) && scope.holds(fieldLook(field).when, subject),
  );
}

/** Only a screen's widget could fill it in, or else it is declared to be a screen's. */
function belongsToScreens({ scene }: Scope, packet: Packet): boolean {
  const unfilled = (field: Field) => !field.source && !field.optional && !("default" in field);
  const unoffered = packet.bind === undefined && packet.label === undefined;
  return (
    scene.schema.screens !== undefined &&
    unoffered &&
    (packet.screen !== undefined || (packet.fields ?? []).some(unfilled))
  );
}

/** Those that the page itself has controls for. */
export function clientPackets(scope: Scope): Packet[] {
  const packets = (scope.scene.schema.packets ?? []).filter(
    (packet) =>
      packet.from === "client" &&
      packet.now === undefined &&
      table(packet.look).when !== false &&
      !belongsToScreens(scope, packet),
  );
  const digit = (packet: Packet) => Number(packet.bind) || 10;
  return inOrder(packets.sort((a, b) => digit(a) - digit(b)));
}

/** The path of the list that the packet first asks for an item of. */
export function listPath(packet: Packet): string | undefined {
  const [choice] = withSource(packet, "choice");
  return choice && word(fieldLook(choice).options);
}

/** Whether another packet chooses from the same list, so that an item alone can't say which is meant. */
export function sharesList(scope: Scope, packet: Packet): boolean {
  const listOf = (each: Packet) => listPath(each)?.replace(/^(me|self)\./, "");
  const own = listOf(packet);
  return (
    own !== undefined &&
    clientPackets(scope).some((other) => other !== packet && listOf(other) === own)
  );
}

export function chatPacket(scope: Scope): Packet | undefined {
  const typed = clientPackets(scope).filter((packet) => withSource(packet, "text").length > 0);
  return typed.find((packet) => packet.bind === "enter") ?? typed[0];
}

export function canSend(scope: Scope, packet: Packet): boolean {
  return scope.holds(table(packet.look).when, scope.me);
}
