// Lua, run inside a room.

import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf, recall, remember } from "../ui/parts.js";
import { useApi } from "./api.js";

interface Reply {
  ok: boolean;
  text: string;
  printed?: string;
  /** Of the code, where it failed. */
  line?: number;
}

type Exchange = Reply & { code: string };

const KEPT = 200;

/** By path. They last while the operator looks at other pages. */
const prompts = new Map<string, { exchanges: Exchange[]; draft: string }>();

/** What the arrows recall, oldest first. It is shared by all rooms, and outlasts the tab. */
function typedBefore(): string[] {
  return recall("localStorage", "prompt")?.split("\0").filter(Boolean) ?? [];
}

function noteTyped(code: string): void {
  const lines = [...typedBefore().filter((line) => line !== code), code];
  remember("localStorage", "prompt", lines.slice(-KEPT).join("\0"));
}

export function forgetPrompts(): void {
  prompts.clear();
  remember("localStorage", "prompt", "");
}

function Exchanged({ exchange: { code, ok, text, printed, line } }: { exchange: Exchange }) {
  const lines = code.split("\n");
  return (
    <>
      <pre class="faint">
        {lines.map((each, index) => (
          <div>
            {index === 0 ? "› " : "  "}
            {index + 1 === line && lines.length > 1 ? <mark>{each}</mark> : each}
          </div>
        ))}
      </pre>
      {printed && <pre class="printed">{printed}</pre>}
      <pre class={ok ? "result" : "bad"}>{line ? `line ${line}: ${text}` : text}</pre>
    </>
  );
}

export function Prompt({
  path,
  query = "",
  placeholder,
}: {
  path: string;
  query?: string;
  placeholder: string;
}) {
  const api = useApi();
  const kept = prompts.get(path) ?? { exchanges: [], draft: "" };
  prompts.set(path, kept);
  const [exchanges, setExchanges] = useState(kept.exchanges);
  const [code, setCode] = useState(kept.draft);
  /** How far the up arrow has gone back. At 0 is the draft. */
  const [back, setBack] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [exchanges]);

  const type = (text: string) => {
    setCode((kept.draft = text));
    setBack(0);
  };

  const run = async () => {
    noteTyped(code);
    type("");
    const reply = await api
      .request<Reply>("POST", path + query, { code })
      .catch((error: unknown) => ({ ok: false, text: messageOf(error) }));
    setExchanges((kept.exchanges = [...kept.exchanges.slice(1 - KEPT), { ...reply, code }]));
  };

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) => {
    if (event.shiftKey || event.isComposing) return;
    const step = Number(event.key === "ArrowUp") - Number(event.key === "ArrowDown");
    const caret = event.currentTarget.selectionStart;
    const ahead = step > 0 ? code.slice(0, caret) : code.slice(caret);
    if (event.key === "Enter") {
      event.preventDefault();
      if (code.trim()) void run();
    } else if (step !== 0 && !ahead.includes("\n")) {
      event.preventDefault();
      const earlier = typedBefore();
      const place = Math.min(Math.max(back + step, 0), earlier.length);
      setBack(place);
      setCode(earlier[earlier.length - place] ?? kept.draft);
    }
  };

  return (
    <section class="panel prompt">
      <div ref={scroller} role="log">
        {exchanges.map((exchange) => (
          <Exchanged exchange={exchange} />
        ))}
      </div>
      <textarea
        aria-label="Lua"
        rows={code.split("\n").length}
        spellcheck={false}
        placeholder={placeholder}
        value={code}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </section>
  );
}
