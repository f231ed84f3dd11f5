// The keyboard, the mouse, fingers and gamepads, as two sticks, a pointer, and the names that
// `bind` uses.

import { cycleFocus, focused, focusFirst, modal, moveFocus, navigate } from "./focus.js";
import { CENTRED, isTilted, pollGamepads, type PadButton, type Tilt } from "./gamepad.js";

export type Device = "keyboard" | "touch" | "gamepad";
export type Sticks = Record<"move" | "aim", Tilt>;

export interface DeviceListener {
  /** There is nothing to steer, so a gamepad always moves among the buttons. */
  readonly isTable: boolean;
  /** True if the page has a use for it, and the browser should leave it be. */
  press(bind: string): boolean;
  release(bind: string): void;
  /** The game has lost the keys, so their releases will never come. */
  abandon(): void;
  zoom(factor: number): void;
  bindOf(button: PadButton): string | undefined;
}

const BUTTONS = ["mouse1", "mouse3", "mouse2"];
const WHEEL_PIXELS_PER_ZOOM = 900;
/** A Tab that is held for longer was a look at the scores, not a step to a button. */
const TAB_MILLISECONDS = 300;
const SLIDER_KEYS = ["left", "right", "up", "down", "home", "end", "pageup", "pagedown"];

/** By a key's place, so that W, A, S and D are a square on every layout. */
function bindOf(event: KeyboardEvent): string {
  return event.code
    .replace(/^(Key|Digit|Numpad|Arrow)/, "")
    .replace(/^(Shift|Control|Alt)(Left|Right)$/, "$1")
    .replace("Control", "ctrl")
    .toLowerCase();
}

export class Devices {
  /** The one last used. */
  device: Device = matchMedia("(pointer: coarse)").matches ? "touch" : "keyboard";
  /** Where the mouse is, once it has moved, or a finger while it is on the canvas. */
  pointer: { x: number; y: number } | undefined;
  /** The sticks on the screen write here. */
  readonly thumbs: Sticks = { move: CENTRED, aim: CENTRED };
  private padSticks: Sticks = { move: CENTRED, aim: CENTRED };
  /** The bind that each key, button or finger holds. Several may hold the same. */
  private readonly holders = new Map<string, string>();
  /** Pressed since the last `takeTaps`: a press shorter than a frame still counts. */
  private taps = new Set<string>();
  /** The newest on the canvas, which is the one that points. */
  private finger: number | undefined;
  private tabbedAt = Infinity;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly listener: DeviceListener,
    signal: AbortSignal,
  ) {
    const options = { signal, passive: false };
    addEventListener("keydown", (event) => this.keyDown(event), options);
    addEventListener("keyup", (event) => this.keyUp(event), options);
    addEventListener("blur", () => this.abandon(), options);
    for (const type of ["pointerdown", "pointermove"] as const)
      addEventListener(type, (event) => this.point(event), { ...options, capture: true });
    canvas.addEventListener("pointerdown", (event) => this.touch(event), options);
    for (const type of ["pointerup", "pointercancel"] as const)
      addEventListener(type, (event) => this.lift(event), options);
    // Pointer events say nothing of a second button while the first is down.
    canvas.addEventListener(
      "mousedown",
      ({ button }) => this.press(BUTTONS[button] ?? "", `mouse ${button}`),
      options,
    );
    addEventListener("mouseup", ({ button }) => this.release(`mouse ${button}`), options);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), options);
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        listener.zoom(Math.exp(event.deltaY / WHEEL_PIXELS_PER_ZOOM));
      },
      options,
    );
  }

  /** Something on the page has taken the controls from the game. */
  get modal(): boolean {
    return modal() !== undefined;
  }

  get sticks(): Sticks {
    return this.device === "touch" ? this.thumbs : this.padSticks;
  }

  /** Once a frame, since a gamepad has no events. */
  poll(): void {
    const { left, right, pressed, released } = pollGamepads();
    if (this.modal && this.holders.size > 0) this.abandon();
    if (pressed.length > 0 || isTilted(right)) this.use("gamepad");
    const inMenu = () => this.modal || this.listener.isTable || focused() !== undefined;
    this.padSticks = { move: inMenu() ? CENTRED : left, aim: right };
    for (const button of released) this.release(`pad ${button}`);
    for (const button of pressed) {
      if (inMenu() && navigate(button)) continue;
      if (inMenu() && (button === "B" || button === "Menu")) this.escape();
      else if (button === "Menu") focusFirst();
      else this.press(this.listener.bindOf(button), `pad ${button}`);
    }
  }

  isDown(...binds: string[]): boolean {
    return [...this.holders.values()].some((bind) => binds.includes(bind));
  }

  takeTaps(): Set<string> {
    const { taps } = this;
    this.taps = new Set();
    return taps;
  }

  /** The bind is down until `holder` releases it. */
  press(bind: string | undefined, holder: string): boolean {
    if (bind === undefined) return false;
    if (!this.modal) {
      this.holders.set(holder, bind);
      this.taps.add(bind);
    }
    return this.listener.press(bind);
  }

  release(holder: string): void {
    const bind = this.holders.get(holder);
    this.holders.delete(holder);
    if (bind !== undefined && !this.isDown(bind)) this.listener.release(bind);
  }

  private use(device: Device): void {
    if (device !== this.device) this.pointer = undefined;
    this.device = device;
  }

  private keyDown(event: KeyboardEvent): void {
    const bind = bindOf(event);
    if (event.metaKey || event.altKey || (event.ctrlKey && bind !== "ctrl")) return;
    const { target } = event;
    const inBox =
      target instanceof HTMLInputElement && (target.type !== "range" || SLIDER_KEYS.includes(bind));
    // A phone's own keyboard comes up for a text box.
    if (!inBox) this.use("keyboard");
    if (event.repeat && bind === "tab" && this.isDown(bind)) {
      event.preventDefault();
    } else if (this.modal && bind === "tab") {
      cycleFocus(event.shiftKey ? -1 : 1);
      event.preventDefault();
    } else if (inBox && !(this.modal && ["up", "down", "escape"].includes(bind))) {
      // It is being typed.
    } else if (this.modal && moveFocus(bind)) {
      event.preventDefault();
    } else if (!focused() || !["space", "enter", "tab", "shift"].includes(bind)) {
      if (!this.modal) focused()?.blur();
      if (bind === "tab") this.tabbedAt = event.timeStamp;
      if (event.repeat ? bind === "space" : this.press(bind, event.code)) event.preventDefault();
    }
  }

  private keyUp({ code, timeStamp }: KeyboardEvent): void {
    const looked = this.holders.get(code) === "tab" && timeStamp - this.tabbedAt > TAB_MILLISECONDS;
    if (looked) focused()?.blur();
    this.release(code);
  }

  private point(event: PointerEvent): void {
    const mouse = event.pointerType === "mouse";
    // A browser also reports a mouse that lies still, when the page changes under it.
    const stirred = event.type === "pointerdown" || event.movementX !== 0 || event.movementY !== 0;
    if (stirred) this.use(mouse ? "keyboard" : "touch");
    if (mouse ? this.device === "keyboard" : event.pointerId === this.finger)
      this.pointer = { x: event.clientX, y: event.clientY };
  }

  private touch(event: PointerEvent): void {
    if (event.pointerType === "mouse") return;
    // Or the browser would follow the touch with a mouse's events.
    event.preventDefault();
    focused()?.blur();
    this.finger = event.pointerId;
    this.point(event);
    this.press("mouse1", `finger ${event.pointerId}`);
  }

  private lift({ pointerId }: PointerEvent): void {
    this.release(`finger ${pointerId}`);
    if (pointerId === this.finger) this.finger = this.pointer = undefined;
  }

  private escape(): void {
    if (!this.modal) focused()?.blur();
    this.listener.press("escape");
  }

  private abandon(): void {
    this.holders.clear();
    this.listener.abandon();
  }
}
