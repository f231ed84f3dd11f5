// Lua, run inside a room as one of its events.

import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../ui/parts.js";
import { useApi } from "./api.js";

interface Exchange {
  code: string;
  ok: boolean;
  text: string;
}

const KEPT_EXCHANGES = 200;

export function Prompt({ path }: { path: string }) {
  const api = useApi();
  const [history, setHistory] = useState<Exchange[]>([]);
  const [code, setCode] = useState("");
  /** How far the up arrow has gone back. */
  const [back, setBack] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [history]);

  const run = async () => {
    setCode("");
    setBack(0);
    const result = await api
      .request<Omit<Exchange, "code">>("POST", path, { code })
      .catch((error: unknown) => ({ ok: false, text: messageOf(error) }));
    setHistory((old) => [...old.slice(1 - KEPT_EXCHANGES), { ...result, code }]);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const step = Number(event.key === "ArrowUp") - Number(event.key === "ArrowDown");
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if (code.trim()) void run();
    } else if (step !== 0 && (back > 0 || !code.includes("\n"))) {
      event.preventDefault();
      const place = Math.min(Math.max(back + step, 0), history.length);
      setBack(place);
      setCode(history[history.length - place]?.code ?? "");
    }
  };

  return (
    <section class="panel prompt">
      <div ref={scroller} role="log">
        {history.map((exchange) => (
          <>
            <pre class="faint">› {exchange.code}</pre>
            <pre class={exchange.ok ? "result" : "bad"}>{exchange.text}</pre>
          </>
        ))}
      </div>
      <textarea
        aria-label="Lua"
        rows={code.split("\n").length}
        spellcheck={false}
        placeholder="Lua in this room, such as  #room:entities()"
        value={code}
        onInput={(event) => {
          setCode(event.currentTarget.value);
          setBack(0);
        }}
        onKeyDown={onKeyDown}
      />
    </section>
  );
}
