// Moving among the page's buttons without a pointer. A modal element keeps the focus to itself.

const CONTROLS = ':is(button, input, select):enabled, [tabindex="0"]';
/** Where the focus starts: what a player most likely wants. */
const LIKELY = ".at-own, .primary";
/** A control that lies to the side counts as this much farther than one straight ahead. */
const SIDEWAYS_COST = 3;
const DIRECTIONS = new Map([
  ["left", { x: -1, y: 0 }],
  ["right", { x: 1, y: 0 }],
  ["up", { x: 0, y: -1 }],
  ["down", { x: 0, y: 1 }],
]);

/** The last one is on top. */
export function modal(): Element | undefined {
  return [...document.querySelectorAll('[aria-modal="true"]')].at(-1);
}

export function focused(): HTMLElement | undefined {
  const element = document.activeElement;
  return element instanceof HTMLElement && element.matches(CONTROLS) ? element : undefined;
}

function controls(): HTMLElement[] {
  const all = (modal() ?? document).querySelectorAll<HTMLElement>(CONTROLS);
  return [...all].filter((control) => control.getClientRects().length > 0);
}

export function focusFirst(): void {
  const all = controls();
  (all.find((control) => control.closest(LIKELY)) ?? all[0])?.focus();
}

/** As Tab does, but round and round. */
export function cycleFocus(step: 1 | -1): void {
  const all = controls();
  const at = all.findIndex((control) => control === focused());
  all.at((at < 0 ? Math.min(step, 0) : at + step) % all.length)?.focus();
}

function middleOf(element: Element): { x: number; y: number } {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

function changed(control: HTMLElement): void {
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

function slide(slider: HTMLInputElement, step: number): void {
  if (slider.step === "any") slider.valueAsNumber += (step * (+slider.max - +slider.min)) / 20;
  else slider.stepUp(step);
  changed(slider);
}

/** A gamepad can't work the list that a browser drops down. */
function chooseNext(list: HTMLSelectElement): void {
  list.selectedIndex = (list.selectedIndex + 1) % list.length;
  changed(list);
}

/** False if `name` is no direction. */
export function moveFocus(name: string): boolean {
  const direction = DIRECTIONS.get(name);
  if (!direction) return false;
  const [all, current] = [controls(), focused()];
  if (!current || !all.includes(current)) {
    focusFirst();
  } else if (current instanceof HTMLInputElement && current.type === "range" && direction.x) {
    slide(current, direction.x);
  } else {
    const from = middleOf(current);
    const ahead = all.flatMap((control) => {
      const to = middleOf(control);
      const [x, y] = [to.x - from.x, to.y - from.y];
      const along = x * direction.x + y * direction.y;
      const aside = Math.abs(x * direction.y + y * direction.x);
      return along > 1 ? [{ control, cost: along + SIDEWAYS_COST * aside }] : [];
    });
    ahead.sort((a, b) => a.cost - b.cost)[0]?.control.focus();
  }
  return true;
}

/** What a gamepad's button does in a menu. False if nothing. */
export function navigate(button: string): boolean {
  if (button !== "A") return moveFocus(button);
  const current = focused();
  if (!current || !controls().includes(current)) focusFirst();
  else if (current instanceof HTMLSelectElement) chooseNext(current);
  else current.click();
  return true;
}
