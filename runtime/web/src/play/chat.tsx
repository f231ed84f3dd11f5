// The log, and the box in which a packet's text is typed. What is typed stays until it is sent.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labelOf } from "../hints/looks.js";
import { submitted } from "../ui/parts.js";
import { canSend, chatPacket } from "./choices.js";
import { excess, TooLong } from "./length.js";
import type { Draft, Orders } from "./orders.js";
import type { Stage } from "./stage.js";
import { Key, Words } from "./words.js";

interface TextBoxProps {
  orders: Orders;
  draft: Draft;
  text: string;
  onChange: (text: string) => void;
}

const LOG_LINES = 7;

function TextBox({ orders, draft, text, onChange }: TextBoxProps) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const close = () => {
    if (orders.draft?.question === draft.question) orders.draft = undefined;
  };
  const send = () => {
    const line = box.current?.value.trim() ?? "";
    if (excess(line, draft.question.max) > 0) return;
    if (line) orders.answer(draft.packet, draft.question, line);
    onChange("");
    box.current?.blur();
  };
  const label = labelOf(draft.question.label === undefined ? draft.packet : draft.question);
  return (
    <form class="row" onSubmit={submitted(send)}>
      <TooLong text={text.trim()} max={draft.question.max} />
      <input
        ref={box}
        class="grow"
        aria-label={label}
        placeholder={label}
        enterkeyhint="send"
        value={text}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
        onBlur={() => document.hasFocus() && close()}
      />
      <button>Send</button>
    </form>
  );
}

export function Chat({ stage: { scope, orders, feed, outbox } }: { stage: Stage }) {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const draft = orders.draft?.question.source === "text" ? orders.draft : undefined;
  const field = draft && `${draft.packet.name}.${draft.question.name}`;
  const lines = draft ? feed.history() : feed.current("log").slice(-LOG_LINES);
  const chat = chatPacket(scope);
  return (
    <div class="chat">
      <div role="log" data-open={draft !== undefined}>
        <div>
          {lines.map((line) => (
            <p key={line.id} style={{ color: line.color }}>
              <Words spans={line.spans} />
            </p>
          ))}
          {outbox.waiting.map(({ text }) => (
            <p class="faint">Waiting to send: {text}</p>
          ))}
        </div>
      </div>
      {draft && field && (
        <TextBox
          key={field}
          orders={orders}
          draft={draft}
          text={typed[field] ?? ""}
          onChange={(text) => setTyped({ ...typed, [field]: text })}
        />
      )}
      {!draft && chat && canSend(scope, chat) && (
        <button class="small" onClick={() => orders.begin(chat)}>
          {labelOf(chat)} <Key bind={chat.bind ?? "enter"} />
        </button>
      )}
    </div>
  );
}
