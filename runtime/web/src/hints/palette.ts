// Colours for whatever has none of its own. Neighbouring ids get colours far apart.

const PALETTE = [
  "#5eb8ff",
  "#ff8a65",
  "#7be495",
  "#d59bff",
  "#ffd166",
  "#ff7eb6",
  "#4de1d2",
  "#b5e655",
  "#9aa7ff",
  "#ff6b6b",
  "#f2b880",
  "#8fdcff",
] as const;

/** CSS's own `red` and `blue` are harsh on a dark ground, and teams are often called so. */
const SOFTENED = new Map([
  ["red", "#ff6464"],
  ["blue", "#58a6ff"],
  ["green", "#5fd67f"],
  ["yellow", "#ffd95e"],
  ["purple", "#b98aff"],
]);

/** Players can choose the words, so what is remembered of them is bounded. */
const REMEMBERED_WORDS = 512;
const byWord = new Map<string, string>();

export function colorOfNumber(number: number): string {
  return PALETTE[Math.abs(Math.trunc(number)) % PALETTE.length] ?? PALETTE[0];
}

function hash(text: string): number {
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum = (sum * 31 + text.charCodeAt(index)) | 0;
  return sum;
}

/** A style sheet also takes `inherit` and `var(--x)` for a colour, but a canvas throws. */
function isColor(text: string): boolean {
  const probe = new OffscreenCanvas(1, 1).getContext("2d")?.createLinearGradient(0, 0, 1, 1);
  try {
    probe?.addColorStop(0, text);
    return true;
  } catch {
    return false;
  }
}

export function colorOfWord(text: string): string {
  let color = byWord.get(text);
  if (color === undefined) {
    color = SOFTENED.get(text) ?? (isColor(text) ? text : colorOfNumber(hash(text)));
    if (byWord.size >= REMEMBERED_WORDS) byWord.clear();
    byWord.set(text, color);
  }
  return color;
}
