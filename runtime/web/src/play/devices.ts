// The keyboard and the pointer, in the names that `bind` uses.

export interface DeviceListener {
  /** True if the page has a use for it, and the browser should leave it be. */
  press(bind: string): boolean;
  release(bind: string): void;
  /** The window has lost the keys, so their releases will never come. */
  abandon(): void;
  zoom(factor: number): void;
}

const BUTTONS = ["mouse1", "mouse3", "mouse2"];
const WHEEL_PIXELS_PER_ZOOM = 900;

/** By a key's place, so that W, A, S and D are a square on every layout. */
function bindOf(event: KeyboardEvent): string {
  return event.code
    .replace(/^(Key|Digit|Numpad|Arrow)/, "")
    .replace(/^(Shift|Control|Alt)(Left|Right)$/, "$1")
    .replace("Control", "ctrl")
    .toLowerCase();
}

export class Devices {
  /** Undefined until the pointer first moves. */
  pointer: { x: number; y: number } | undefined;
  /** A finger is on the canvas. */
  touching = false;
  private readonly down = new Set<string>();
  /** Pressed since the last `takeTaps`: a press shorter than a frame still counts. */
  private taps = new Set<string>();

  constructor(
    canvas: HTMLCanvasElement,
    private readonly listener: DeviceListener,
    signal: AbortSignal,
  ) {
    const options = { signal, passive: false };
    const point = (event: PointerEvent) => (this.pointer = { x: event.clientX, y: event.clientY });
    addEventListener("keydown", (event) => this.keyDown(event), options);
    addEventListener("keyup", (event) => this.release(bindOf(event)), options);
    addEventListener("blur", () => this.abandon(), options);
    addEventListener("pointermove", point, options);
    canvas.addEventListener(
      "pointerdown",
      (event) => {
        point(event);
        this.touching = event.pointerType === "touch";
      },
      options,
    );
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => (this.touching = false), options);
    // Pointer events say nothing of a second button while the first is down.
    canvas.addEventListener(
      "mousedown",
      (event) => this.press(BUTTONS[event.button] ?? ""),
      options,
    );
    addEventListener("mouseup", (event) => this.release(BUTTONS[event.button] ?? ""), options);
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

  isDown(...binds: string[]): boolean {
    return binds.some((bind) => this.down.has(bind));
  }

  takeTaps(): Set<string> {
    const { taps } = this;
    this.taps = new Set();
    return taps;
  }

  private keyDown(event: KeyboardEvent): void {
    const bind = bindOf(event);
    const typing = event.target instanceof HTMLInputElement;
    const clicking =
      event.target instanceof HTMLButtonElement &&
      event.target.matches(":focus-visible") &&
      ["space", "enter", "tab"].includes(bind);
    const shortcut = event.metaKey || event.altKey || (event.ctrlKey && bind !== "ctrl");
    if (typing || clicking || shortcut) return;
    if (event.repeat ? /^(tab|space)$/.test(bind) : this.press(bind)) event.preventDefault();
  }

  private press(bind: string): boolean {
    this.down.add(bind);
    this.taps.add(bind);
    return this.listener.press(bind);
  }

  private release(bind: string): void {
    if (this.down.delete(bind)) this.listener.release(bind);
  }

  private abandon(): void {
    this.down.clear();
    this.listener.abandon();
  }
}
