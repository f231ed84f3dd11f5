// The sticks and buttons of a touch screen. Each follows its own finger.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Scope } from "../hints/scope.js";
import { aims, controlsOf, moves, type Control } from "./controls.js";
import type { Devices, Sticks } from "./devices.js";
import { CENTRED, tiltOf } from "./gamepad.js";

interface Props {
  scope: Scope;
  devices: Devices;
}

type Touch = PointerEvent & { currentTarget: HTMLElement };

/** At its rim the aiming stick holds the mouse's button, so that two thumbs are enough. */
const RIM = 0.99;
const KNOB_TRAVEL = 32;

/** Handlers for an element that one finger holds, wherever that then goes. */
function useFinger(handlers: {
  down: (event: Touch) => void;
  moved?: (event: Touch) => void;
  up: () => void;
}) {
  const finger = useRef<number>();
  const up = useRef(handlers.up);
  up.current = handlers.up;
  // An edit may take the element away from under the finger.
  useLayoutEffect(() => () => up.current(), []);
  const lift = ({ pointerId }: Touch) => {
    if (pointerId !== finger.current) return;
    finger.current = undefined;
    handlers.up();
  };
  return {
    onPointerDown: (event: Touch) => {
      event.preventDefault();
      finger.current = event.pointerId;
      handlers.down(event);
    },
    onPointerMove: (event: Touch) => event.pointerId === finger.current && handlers.moved?.(event),
    onPointerUp: lift,
    onPointerCancel: lift,
    onContextMenu: (event: Event) => event.preventDefault(),
  };
}

function Stick({
  devices,
  name,
  label,
  rim,
}: {
  devices: Devices;
  name: keyof Sticks;
  label: string;
  rim?: Control;
}) {
  const [{ x, y }, setTilt] = useState(CENTRED);
  const firing = useRef(false);
  const push = ({ currentTarget, clientX, clientY }: Touch) => {
    const { left, top, width } = currentTarget.getBoundingClientRect();
    const tilt = tiltOf((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / width);
    setTilt((devices.thumbs[name] = tilt));
    if (!rim || firing.current || Math.hypot(tilt.x, tilt.y) < RIM) return;
    firing.current = true;
    devices.press(rim.bind, name);
  };
  const letGo = () => {
    // A charged shot goes off while the stick still aims it.
    devices.release(name);
    firing.current = false;
    setTilt((devices.thumbs[name] = CENTRED));
  };
  return (
    <div
      class="stick"
      role="group"
      aria-label={`${label} stick`}
      data-firing={firing.current}
      {...useFinger({ down: push, moved: push, up: letGo })}
    >
      <div style={{ translate: `${x * KNOB_TRAVEL}px ${-y * KNOB_TRAVEL}px` }}>{label}</div>
    </div>
  );
}

function HeldButton({ devices, control }: { devices: Devices; control: Control }) {
  const holder = `button ${control.bind}`;
  const finger = useFinger({
    down: () => devices.press(control.bind, holder),
    up: () => devices.release(holder),
  });
  return (
    <button
      class="held"
      aria-pressed={devices.isDown(control.bind)}
      aria-disabled={!control.enabled}
      {...finger}
    >
      {control.label}
    </button>
  );
}

export function LeftThumb({ scope, devices }: Props) {
  if (devices.device !== "touch" || !moves(scope)) return null;
  return <Stick devices={devices} name="move" label="Move" />;
}

export function RightThumb({ scope, devices }: Props) {
  if (devices.device !== "touch") return null;
  const controls = controlsOf(scope);
  const buttons = controls
    .filter(({ touch }) => touch)
    .filter(({ bind }, index, all) => all.findIndex((other) => other.bind === bind) === index);
  const rim = controls.find(({ bind }) => bind === "mouse1");
  if (buttons.length === 0 && !aims(scope)) return null;
  return (
    <div class="thumb">
      <div class="buttons">
        {buttons.map((control) => (
          <HeldButton key={control.bind} devices={devices} control={control} />
        ))}
      </div>
      {aims(scope) && <Stick devices={devices} name="aim" label="Aim" rim={rim} />}
    </div>
  );
}

/** A browser makes no click of a tap while another finger is down, as one on a stick is. */
export function clickUnderFinger(event: TouchEvent): void {
  const [lifted] = event.changedTouches;
  const button = event.target instanceof Element && event.target.closest("button");
  if (!lifted || !button || event.touches.length === 0) return;
  if (event.cancelable) event.preventDefault();
  if (button.contains(document.elementFromPoint(lifted.clientX, lifted.clientY))) button.click();
}
