// The buttons of the mode's packets, and the question that a half-made packet asks.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Field, Packet } from "../client/schema.js";
import { labelOf, table, type ActionLook } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { isShownAsCards } from "./cards.js";
import { canSend, chatPacket, clientPackets, optionsOf, withSource, type Face } from "./choices.js";
import type { Feed } from "./feed.js";
import type { Draft, Orders } from "./orders.js";
import { Key, Words } from "./words.js";

interface Props {
  scope: Scope;
  orders: Orders;
}

const LOG_LINES = 7;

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
  if (choice)
    return isShownAsCards(scope, choice) ? null : (
      <Options scope={scope} orders={orders} packet={packet} field={choice} />
    );
  if (packet === chatPacket(scope) || (packet.bind !== undefined && packet.label === undefined))
    return null;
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

export function Actions(props: Props) {
  return (
    <div class="actions">
      {clientPackets(props.scope).map((packet) => (
        <Action key={packet.name} {...props} packet={packet} />
      ))}
    </div>
  );
}

export function Question(props: Props) {
  const { packet, question } = props.orders.draft ?? {};
  if (!packet || !question || question.source === "text") return null;
  const asked =
    question.source === "choice"
      ? labelOf(question)
      : question.source === "target"
        ? "Click a target"
        : "Click a place";
  return (
    <div class="question">
      <strong>{asked}</strong>
      {question.source === "choice" && !isShownAsCards(props.scope, question) && (
        <Options {...props} packet={packet} field={question} />
      )}
      <button class="small" onClick={() => (props.orders.draft = undefined)}>
        Cancel <Key bind="esc" />
      </button>
    </div>
  );
}

/** `max` counts bytes, and a cut must not split a character. */
function cut(text: string, bytes = Infinity): string {
  return bytes >= 3 * text.length
    ? text
    : text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

function TextBox({ orders, draft }: { orders: Orders; draft: Draft }) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const close = () => {
    if (orders.draft === draft) orders.draft = undefined;
  };
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLInputElement }) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    const text = cut(event.currentTarget.value.trim(), draft.question.max);
    if (event.key === "Enter" && text) orders.answer(draft.packet, draft.question, text);
    event.currentTarget.blur();
  };
  const label = labelOf(draft.question.label === undefined ? draft.packet : draft.question);
  return (
    <input
      ref={box}
      aria-label={label}
      placeholder={label}
      maxLength={draft.question.max}
      onKeyDown={onKeyDown}
      onBlur={close}
    />
  );
}

export function Log({ scope, orders, feed }: Props & { feed: Feed }) {
  const draft = orders.draft?.question.source === "text" ? orders.draft : undefined;
  const lines = draft ? feed.history() : feed.current("log").slice(-LOG_LINES);
  const chat = chatPacket(scope);
  return (
    <div class="log">
      <div role="log" data-open={draft !== undefined}>
        <div>
          {lines.map((line) => (
            <p key={line.id} style={{ color: line.color }}>
              <Words spans={line.spans} />
            </p>
          ))}
        </div>
      </div>
      {draft && <TextBox key={draft.question.name} orders={orders} draft={draft} />}
      {!draft && chat && canSend(scope, chat) && (
        <button class="small" onClick={() => orders.begin(chat)}>
          {labelOf(chat)} <Key bind={chat.bind ?? "enter"} />
        </button>
      )}
    </div>
  );
}
