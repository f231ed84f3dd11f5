// The widgets that hold a value: sliders, text boxes and toggles.

import { named, type Schema } from "../client/schema.js";
import type { Widget } from "../client/screens.js";
import type { Showing } from "./showing.js";

export interface InputProps {
  widget: Widget;
  screen: Showing;
  schema: Schema;
  disabled: boolean;
}

const utf8 = new TextEncoder();

export function Slider({ widget, screen, disabled }: InputProps) {
  const value = Number(screen.valueOf(widget));
  return (
    <label>
      <bdi>{widget.text}</bdi>
      <input
        type="range"
        min={widget.min}
        max={widget.max}
        step={widget.step}
        value={value}
        disabled={disabled}
        onInput={({ currentTarget }) => screen.enter(widget, currentTarget.valueAsNumber)}
        onChange={() => screen.commit(widget)}
      />
      <output>{Number(value.toPrecision(6))}</output>
    </label>
  );
}

export function Toggle({ widget, screen, disabled }: InputProps) {
  const on = screen.valueOf(widget) === true;
  const flip = () => {
    screen.enter(widget, !on);
    screen.commit(widget);
  };
  return (
    <button role="switch" aria-checked={on} disabled={disabled} onClick={flip}>
      <bdi>{widget.text}</bdi>
      <span class="ui-switch" />
    </button>
  );
}

/** A packet's field counts bytes, and a text box counts letters. */
function fits(text: string, { widget, screen, schema }: InputProps): boolean {
  const { packet = "", field = "" } = screen.targetOf(widget);
  const bytes = named(named(schema.packets, packet)?.fields, field)?.max ?? Infinity;
  return Array.from(text).length <= (widget.max ?? Infinity) && utf8.encode(text).length <= bytes;
}

export function Textbox(props: InputProps) {
  const { widget, screen, disabled } = props;
  const value = String(screen.valueOf(widget) ?? "");
  const type = (box: HTMLInputElement) => {
    const letters = Array.from(box.value);
    while (letters.length > 0 && !fits(letters.join(""), props)) letters.pop();
    if (box.value !== letters.join("")) box.value = letters.join("");
    screen.enter(widget, box.value);
  };
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLInputElement }) => {
    if (event.key === "Enter" && !event.isComposing) screen.submit(widget);
    else if (event.key === "Escape") event.currentTarget.blur();
    else return;
    event.stopPropagation();
  };
  return (
    <>
      <label>
        {widget.text !== undefined && <bdi>{widget.text}</bdi>}
        <input
          value={value}
          placeholder={widget.placeholder}
          aria-label={widget.text ?? widget.placeholder}
          disabled={disabled}
          autocomplete="off"
          enterkeyhint="send"
          onInput={({ currentTarget }) => type(currentTarget)}
          onKeyDown={onKeyDown}
        />
      </label>
      {widget.packet !== undefined && (
        <button disabled={disabled} onClick={() => screen.commit(widget)}>
          OK
        </button>
      )}
    </>
  );
}
