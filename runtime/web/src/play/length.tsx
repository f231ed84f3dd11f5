// A text field's `max` counts bytes, and a player counts characters.

import { counted } from "../ui/parts.js";

/** How many characters don't fit. */
export function excess(text: string, bytes = Infinity): number {
  if (bytes >= 3 * text.length) return 0;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return Array.from(text.slice(read)).length;
}

export function TooLong({ text, max }: { text: string; max: number | undefined }) {
  const over = excess(text, max);
  if (over === 0) return null;
  return (
    <p role="alert" class="toast bad">
      That is {counted(over, "character")} too long to send.
    </p>
  );
}
