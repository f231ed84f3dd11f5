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

export function Key({ bind }: { bind: string }) {
  return <kbd>{KEY_NAMES.get(bind) ?? bind.charAt(0).toUpperCase() + bind.slice(1)}</kbd>;
}
