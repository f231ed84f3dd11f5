// A mode's `ui.theme`, as the custom properties of screens.css.

import type { Schema } from "../client/schema.js";
import { finite, own, table, word } from "../hints/looks.js";
import { colorOfWord } from "../hints/palette.js";

const COLORS = {
  background: "--screen",
  surface: "--raised",
  text: "--text",
  muted: "--faint",
  accent: "--accent",
  border: "--line",
};
const FONTS = { serif: 'Georgia, "Noto Serif", "DejaVu Serif", serif', mono: "var(--mono)" };

/** Only ever a colour, whatever the script wrote: never a `url()`. */
export function colorOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? colorOfWord(value) : undefined;
}

export function themeOf(schema: Schema): Record<string, string | undefined> {
  const theme = table(table(schema.look).theme);
  const radius = finite(theme.radius);
  return {
    ...Object.fromEntries(Object.entries(COLORS).map(([key, to]) => [to, colorOf(theme[key])])),
    "--radius": radius === undefined ? undefined : `${radius}px`,
    fontFamily: word(own(FONTS, word(theme.font) ?? "")),
  };
}
