// Draws a tree of widgets. All of a script's text goes into text nodes, and none into markup.

import type { ComponentChildren, ComponentType, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { SpriteImage } from "../assets/sprite_image.js";
import { clamp } from "../client/geometry.js";
import type { Widget } from "../client/screens.js";
import { Floating, useTooltip } from "./floating.js";
import { Slider, Textbox, Toggle, type InputProps } from "./inputs.js";
import { colorOf } from "./theme.js";

interface Props extends InputProps {
  /** Its place in the tree, by ids where there are any. */
  path: string;
}

const IMAGE_PIXELS = 48;
/** These take the focus themselves, and so does a slot that has anything to show. */
const CONTROLS = ["button", "slider", "textbox", "toggle", "slot"];

function childPath(path: string, { id }: Widget, index: number): string {
  return `${path}/${id ?? index}`;
}

function Children({ widget, path, ...rest }: Props) {
  return (
    <>
      {widget.children?.map((child, index) => (
        <WidgetView {...rest} widget={child} path={childPath(path, child, index)} />
      ))}
    </>
  );
}

function Picture({ widget: { sprite, clip, icon } }: { widget: Widget }) {
  if (sprite === undefined && icon === undefined) return null;
  return (
    <span class="ui-picture" aria-hidden="true">
      {sprite === undefined ? icon : <SpriteImage name={sprite} clip={clip} />}
    </span>
  );
}

function Title({ widget: { title } }: { widget: Widget }) {
  return title === undefined ? null : (
    <h2>
      <bdi>{title}</bdi>
    </h2>
  );
}

function Panel(props: Props) {
  return (
    <>
      <Title widget={props.widget} />
      <Children {...props} />
    </>
  );
}

function Dialog(props: Props) {
  const { widget } = props;
  return (
    <>
      <Title widget={widget} />
      <div class="ui-speech">
        <Picture widget={widget} />
        <p dir="auto">{widget.text}</p>
      </div>
      <div class="ui-answers">
        <Children {...props} />
      </div>
    </>
  );
}

function Tabs(props: Props) {
  const { widget, screen, path } = props;
  const chosen = screen.tabOf(path, widget);
  const tab = widget.children?.[chosen];
  return (
    <>
      <div role="tablist">
        {widget.children?.map(({ title, disabled }, index) => (
          <button
            role="tab"
            aria-selected={index === chosen}
            disabled={disabled}
            onClick={() => screen.showTab(path, index)}
          >
            <bdi>{title}</bdi>
          </button>
        ))}
      </div>
      {tab && (
        <WidgetView {...props} key={chosen} widget={tab} path={childPath(path, tab, chosen)} />
      )}
    </>
  );
}

function Bar({ widget: { value, max = 1, text } }: Props) {
  const share = max > 0 ? clamp(Number(value) / max, 0, 1) : 0;
  return (
    <div role="meter" aria-label={text} aria-valuenow={Number(value)} aria-valuemax={max}>
      <i style={{ width: `${100 * share}%` }} />
      <bdi>{text}</bdi>
    </div>
  );
}

/** A disabled one can still take the focus, and so show a tooltip that says why. */
function Button({ widget, screen, disabled }: Props) {
  return (
    <button
      class={widget.primary ? "primary" : undefined}
      aria-disabled={disabled}
      aria-label={widget.text === undefined ? (widget.tooltip ?? widget.id) : undefined}
      onClick={() => disabled || screen.press(widget)}
    >
      <Picture widget={widget} />
      {widget.text !== undefined && <bdi>{widget.text}</bdi>}
    </button>
  );
}

function describe({ text, sub, tooltip }: Widget): ComponentChildren {
  if (text === undefined && tooltip === undefined) return undefined;
  return (
    <>
      {text !== undefined && <strong dir="auto">{text}</strong>}
      {sub !== undefined && <small dir="auto">{sub}</small>}
      {tooltip !== undefined && <p dir="auto">{tooltip}</p>}
    </>
  );
}

/** If its owner has the focus, takes that to its first button, and gives it back afterwards. */
export function useBorrowedFocus(box: RefObject<HTMLElement>): void {
  useLayoutEffect(() => {
    const [owner, element] = [document.activeElement, box.current];
    if (!(owner instanceof HTMLButtonElement)) return undefined;
    element?.querySelector("button")?.focus();
    return () => {
      if (element?.contains(document.activeElement)) owner.focus();
    };
  }, [box]);
}

function Menu({ slot, ...props }: Props & { slot: RefObject<HTMLElement> }) {
  const { widget, screen, path } = props;
  const buttons = useRef<HTMLDivElement>(null);
  // Or the d-pad would wander off to the slots that lie under it.
  const keepsFocus = screen.options.modal === true && Boolean(widget.children?.length);
  useBorrowedFocus(buttons);
  useLayoutEffect(() => {
    const life = new AbortController();
    const leave = ({ target }: Event) => {
      const inside = target instanceof Node && slot.current?.parentElement?.contains(target);
      if (!inside && !screen.confirming) screen.forgetMenu(path, widget);
    };
    for (const event of ["pointerdown", "focusin"])
      addEventListener(event, leave, { signal: life.signal });
    return () => {
      life.abort();
      screen.forgetMenu(path, widget);
    };
  }, []);
  return (
    <Floating
      anchor={slot}
      class="ui-tip ui-menu"
      role="dialog"
      aria-label={widget.text}
      aria-modal={keepsFocus}
    >
      {describe(widget)}
      <div ref={buttons}>
        <Children {...props} />
      </div>
    </Floating>
  );
}

function Slot(props: Props) {
  const { widget, screen, path, disabled } = props;
  const slot = useRef<HTMLButtonElement>(null);
  const about = describe(widget);
  const { handlers, tip } = useTooltip(slot, about);
  const hasPicture = widget.sprite !== undefined || widget.icon !== undefined;
  const face = (
    <>
      <Picture widget={widget} />
      {!hasPicture && <bdi class="ui-name">{widget.text}</bdi>}
      {widget.sub !== undefined && <small dir="auto">{widget.sub}</small>}
      {widget.count !== undefined && <b>{widget.count}</b>}
    </>
  );
  if (!about && !widget.children?.length) return <div class="ui-face">{face}</div>;
  const open = screen.hasMenu(path, widget);
  return (
    <>
      <button
        {...handlers}
        ref={slot}
        class="ui-face"
        aria-label={widget.text ?? widget.tooltip ?? widget.sprite ?? widget.icon}
        aria-expanded={open}
        aria-current={widget.selected}
        data-dim={disabled}
        onClick={() => screen.toggleMenu(path, widget)}
      >
        {face}
      </button>
      {open ? <Menu {...props} slot={slot} /> : tip}
    </>
  );
}

const CONTENTS = new Map<string, ComponentType<Props>>([
  ["panel", Panel],
  ["dialog", Dialog],
  ["tabs", Tabs],
  ["text", ({ widget }) => <bdi>{widget.text}</bdi>],
  ["image", Picture],
  ["bar", Bar],
  ["slot", Slot],
  ["button", Button],
  ["slider", Slider],
  ["textbox", Textbox],
  ["toggle", Toggle],
]);

/** The box that every widget has, with its content inside. */
export function WidgetView(props: Props) {
  const { type, id, tooltip, style, align, grow, width, columns, size, color } = props.widget;
  const box = useRef<HTMLDivElement>(null);
  const { handlers, tip } = useTooltip(
    box,
    type !== "slot" && tooltip && <p dir="auto">{tooltip}</p>,
  );
  const Content = CONTENTS.get(type) ?? Children;
  return (
    <div
      {...handlers}
      ref={box}
      class="ui"
      data-type={type}
      data-id={id}
      data-style={style}
      data-align={align}
      data-grow={grow}
      tabIndex={tooltip !== undefined && !CONTROLS.includes(type) ? 0 : undefined}
      style={{
        width,
        "--color": colorOf(color),
        "--columns": columns,
        "--size": type === "image" ? `${size ?? IMAGE_PIXELS}px` : undefined,
      }}
    >
      <Content {...props} disabled={props.disabled || props.widget.disabled === true} />
      {tip}
    </div>
  );
}
