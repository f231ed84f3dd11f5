// A simulated gamepad in the standard layout. It is the second of the browser's slots.

import type { Page } from "playwright-core";

const BUTTONS = { A: 0, B: 1, X: 2, LT: 6, RT: 7, Menu: 9, up: 12, down: 13, left: 14, right: 15 };
export type PadButton = keyof typeof BUTTONS;

/** Returns once the page has read it. */
export function holdPad(page: Page, axes: number[], ...held: PadButton[]): Promise<void> {
  return page.evaluate(
    (pad) =>
      new Promise<void>((resolve) => {
        const buttons = Array.from({ length: 16 }, (_, at) => ({ pressed: pad.down.includes(at) }));
        navigator.getGamepads = () => {
          resolve();
          return [null, { axes: pad.axes, buttons } as unknown as Gamepad];
        };
      }),
    { axes, down: held.map((name) => BUTTONS[name]) },
  );
}

export async function clickPad(page: Page, ...buttons: PadButton[]): Promise<void> {
  for (const button of buttons) {
    await holdPad(page, [], button);
    await holdPad(page, []);
  }
}
