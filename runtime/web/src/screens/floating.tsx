// What floats beside a widget: its tooltip, or a slot's menu.

import type { ComponentChildren, HTMLAttributes, RefObject } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../client/geometry.js";

const GAP = 6;

interface Props extends HTMLAttributes<HTMLDivElement> {
  anchor: RefObject<HTMLElement>;
}

/** Under its anchor, or over it if there is no room, and always within the window. */
export function Floating({ anchor, ...rest }: Props) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!box.current || !anchor.current) return;
    const { left, right, top, bottom } = anchor.current.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height, style } = box.current;
    const y = bottom + height + 2 * GAP <= innerHeight ? bottom + GAP : top - GAP - height;
    style.left = `${clamp((left + right - width) / 2, GAP, innerWidth - width - GAP)}px`;
    style.top = `${Math.max(y, GAP)}px`;
  });
  return <div {...rest} ref={box} />;
}

/** Spread `handlers` over the anchor, and put `tip` after it. A finger shows it by a tap. */
export function useTooltip(anchor: RefObject<HTMLElement>, content: ComponentChildren) {
  const [hovered, setHovered] = useState(false);
  const [focused, setFocused] = useState(false);
  const id = useId();
  if (!content) return { handlers: {}, tip: null };
  const shown = hovered || focused;
  const handlers = {
    "aria-describedby": shown ? id : undefined,
    onPointerEnter: () => setHovered(true),
    onPointerLeave: () => setHovered(false),
    onFocusIn: () => setFocused(true),
    onFocusOut: () => setFocused(false),
  };
  const tip = shown && (
    <Floating anchor={anchor} id={id} role="tooltip" class="ui-tip">
      {content}
    </Floating>
  );
  return { handlers, tip };
}
