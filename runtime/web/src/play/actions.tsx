// The buttons of the mode's packets, and the question that a half-made packet asks.

import type { RenderableProps } from "preact";
import type { Field, Packet } from "../client/schema.js";
import { labelOf, table, type ActionLook } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { isShownAsCards } from "./cards.js";
import {
  canSend,
  chatPacket,
  clientPackets,
  optionsOf,
  sharesList,
  withSource,
  type Face,
} from "./choices.js";
import type { Device } from "./devices.js";
import type { Orders } from "./orders.js";
import { Key } from "./words.js";

interface Props {
  scope: Scope;
  orders: Orders;
}

function Button({
  face,
  bind,
  chosen,
  onClick,
}: {
  face: Face;
  bind?: string;
  chosen: boolean;
  onClick: () => void;
}) {
  return (
    <button
      class="action"
      style={{ "--color": face.color }}
      disabled={!face.enabled}
      aria-pressed={chosen}
      onClick={onClick}
    >
      {face.icon && <span class="icon">{face.icon}</span>}
      <span>
        <bdi>{face.text}</bdi>
        {face.sub && <small>{face.sub}</small>}
      </span>
      {bind && <Key bind={bind} />}
    </button>
  );
}

function Options({ scope, orders, packet, field }: Props & { packet: Packet; field: Field }) {
  return (
    <>
      {optionsOf(scope, field).map((option) => (
        <Button
          face={{ ...option, enabled: option.enabled && canSend(scope, packet) }}
          bind={option.bind}
          chosen={orders.selection(packet)[field.name] === option.value}
          onClick={() => orders.answer(packet, field, option.value)}
        />
      ))}
    </>
  );
}

function Action({ scope, orders, packet }: Props & { packet: Packet }) {
  const [choice] = withSource(packet, "choice");
  if (choice && !sharesList(scope, packet)) {
    if (isShownAsCards(scope, choice) || !canSend(scope, packet)) return null;
    return (
      <div class="question" role="group" aria-label={labelOf(packet)}>
        {packet.label !== undefined && <strong>{packet.label}</strong>}
        <Options scope={scope} orders={orders} packet={packet} field={choice} />
      </div>
    );
  }
  const isKeyOnly = !choice && packet.bind !== undefined && packet.label === undefined;
  if (packet === chatPacket(scope) || isKeyOnly) return null;
  const look: ActionLook = table(packet.look);
  const face = {
    text: labelOf(packet),
    sub: scope.text(look.sub, scope.me),
    icon: scope.text(look.icon, scope.me),
    color: undefined,
    enabled: canSend(scope, packet),
  };
  return (
    <Button
      face={face}
      bind={packet.bind}
      chosen={orders.draft?.packet === packet}
      onClick={() => orders.begin(packet)}
    />
  );
}

export function Actions({ children, ...props }: RenderableProps<Props>) {
  return (
    <div class="actions">
      {clientPackets(props.scope).map((packet) => (
        <Action key={packet.name} {...props} packet={packet} />
      ))}
      {children}
    </div>
  );
}

const ASK_TO_POINT: Record<Device, (what: string) => string> = {
  keyboard: (what) => `Click ${what}`,
  touch: (what) => `Tap ${what}`,
  gamepad: (what) => `Aim at ${what}, and press RT`,
};

export function Question({ device, ...props }: Props & { device: Device }) {
  const { packet, question } = props.orders.draft ?? {};
  if (!packet || !question || question.source === "text") return null;
  const asked =
    question.source === "choice"
      ? labelOf(question)
      : ASK_TO_POINT[device](question.source === "target" ? "a target" : "a place");
  return (
    <div class="question">
      <strong>{sharesList(props.scope, packet) ? `${labelOf(packet)}: ${asked}` : asked}</strong>
      {question.source === "choice" && !isShownAsCards(props.scope, question) && (
        <Options {...props} packet={packet} field={question} />
      )}
      <button class="small" onClick={() => (props.orders.draft = undefined)}>
        Cancel <Key bind="esc" />
      </button>
    </div>
  );
}
