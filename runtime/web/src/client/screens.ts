// What a mode's screens are made of. docs/screens.md says what each widget does.

import type { Fields } from "./schema.js";

/** An entry of the schema's `screens`. */
export interface ScreenOptions {
  name: string;
  bind?: string;
  label?: string;
  icon?: string;
  modal?: boolean;
  always?: boolean;
  place?: "center" | "left" | "right" | "top" | "bottom";
  /** Whether the packets `screen.open` and `screen.close` take its name. */
  openable: boolean;
  closable: boolean;
}

/** Each type has only some of these. Draw one of a type that you don't know as its children. */
export interface Widget {
  type: string;
  children?: Widget[];
  id?: string;
  tooltip?: string;
  color?: string;
  grow?: boolean;
  width?: number;
  disabled?: boolean;

  title?: string;
  text?: string;
  sub?: string;
  style?: "title" | "small" | "muted";
  align?: "start" | "center" | "end" | "between";
  columns?: number;
  sprite?: string;
  clip?: string;
  icon?: string;
  size?: number;
  count?: string;
  selected?: boolean;

  value?: number | string | boolean;
  min?: number;
  max?: number;
  step?: number;
  placeholder?: string;

  packet?: string;
  /** With no fields it may come as an empty list. */
  fields?: Fields;
  /** The field that takes an input's value. */
  field?: string;
  /** More of a button's fields: for each, the id of the input that has its value. */
  inputs?: Record<string, string>;
  primary?: boolean;
  confirm?: string;
  close?: boolean;
  open?: string;
}

export interface Screen {
  name: string;
  tree: Widget;
}
