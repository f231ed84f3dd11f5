import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Span } from "../hints/scope.js";

const KEY_NAMES = new Map([
  ["mouse1", "Click"],
  ["mouse2", "Right click"],
  ["mouse3", "Middle click"],
]);

/** Each span is isolated, so that a name written right to left can't turn its neighbours round. */
export function Words({ spans }: { spans: Span[] }) {
  return (
    <>
      {spans.map(({ text, color }) =>
        color ? (
          <bdi class="name" style={{ color }}>
            {text}
          </bdi>
        ) : (
          text
        ),
      )}
    </>
  );
}

export function keyName(bind: string): string {
  return KEY_NAMES.get(bind) ?? bind.charAt(0).toUpperCase() + bind.slice(1);
}

/** What a bind is called on the device in use, if that has it. */
export const BindNames = createContext<(bind: string) => string | undefined>(keyName);

export function Key({ bind }: { bind: string }) {
  const name = useContext(BindNames)(bind);
  return name === undefined ? null : <kbd>{name}</kbd>;
}
