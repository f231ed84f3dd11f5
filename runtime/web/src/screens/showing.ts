// One screen that is showing, and what the player has done in it that the server needn't know:
// the tab that is up, the slot whose menu is open, and what they have typed.

import type { Fields } from "../client/schema.js";
import type { ScreenOptions, Widget } from "../client/screens.js";

export interface Host {
  /** `refused` is called if the server turns that packet down. */
  send(packet: string, fields: Fields, refused?: () => void): void;
  /** The page should be drawn again. */
  stir(): void;
}

type Value = Widget["value"];

interface Entry {
  value: Value;
  /** Once it is sent: the server's value then, and when to believe that again if it hasn't moved. */
  sent?: { over: Value; until: number };
}

const ANSWER_MILLISECONDS = 1000;

function* walk(widget: Widget): Generator<Widget> {
  yield widget;
  for (const child of widget.children ?? []) yield* walk(child);
}

function inputKey({ id, packet, field, fields }: Widget): string {
  return id ?? JSON.stringify([packet, field, fields]);
}

/** It differs once the slot holds something else, so that a menu never acts on the wrong item. */
function slotKey(path: string, { id, text, sprite, icon, children = [] }: Widget): string {
  return JSON.stringify([path, id, text, sprite, icon, children.map(({ fields }) => fields)]);
}

export class Showing {
  /** A button that waits for a yes or a no. */
  confirming: Widget | undefined;
  private menu: string | undefined;
  private readonly tabs = new Map<string, number>();
  private readonly entries = new Map<string, Entry>();

  constructor(
    public options: ScreenOptions,
    public tree: Widget,
    private readonly host: Host,
  ) {}

  close(): void {
    if (this.options.closable) this.host.send("screen.close", { screen: this.options.name });
  }

  /** Takes back a question or a menu. False if there is neither. */
  dismiss(): boolean {
    const had = this.confirming !== undefined || this.menu !== undefined;
    if (this.confirming) this.confirming = undefined;
    else this.menu = undefined;
    this.host.stir();
    return had;
  }

  tabOf(path: string, { children = [] }: Widget): number {
    const chosen = this.tabs.get(path) ?? 0;
    if (children[chosen] && !children[chosen].disabled) return chosen;
    return children.findIndex((tab) => !tab.disabled);
  }

  showTab(path: string, index: number): void {
    this.tabs.set(path, index);
    this.host.stir();
  }

  hasMenu(path: string, slot: Widget): boolean {
    return this.menu !== undefined && this.menu === slotKey(path, slot);
  }

  toggleMenu(path: string, slot: Widget): void {
    this.menu = this.hasMenu(path, slot) ? undefined : slotKey(path, slot);
    this.host.stir();
  }

  /** The menu that was open for that slot has gone from the page. */
  forgetMenu(path: string, slot: Widget): void {
    if (this.hasMenu(path, slot)) this.menu = undefined;
    this.host.stir();
  }

  press(button: Widget): void {
    if (button.confirm !== undefined) this.confirming = button;
    else this.carryOut(button);
    this.host.stir();
  }

  confirm(): void {
    if (this.confirming) this.carryOut(this.confirming);
    this.dismiss();
  }

  valueOf(input: Widget): Value {
    const entry = this.entries.get(inputKey(input));
    const { sent } = entry ?? {};
    if (!sent || (sent.over === input.value && performance.now() < sent.until))
      return entry ? entry.value : input.value;
    this.entries.delete(inputKey(input));
    return input.value;
  }

  enter(input: Widget, value: Value): void {
    this.entries.set(inputKey(input), { value });
    this.host.stir();
  }

  /** The player has let go of a slider, or flipped a toggle. */
  commit(input: Widget): void {
    if (input.packet === undefined || input.field === undefined) return;
    this.sendWith(input, [[input.field, input]]);
  }

  /** Enter, in a text box: sends its packet, or presses the first button that takes its value. */
  submit(input: Widget): void {
    const button = input.packet === undefined && this.takerOf(input);
    if (button && !button.disabled) this.press(button);
    else this.commit(input);
  }

  /** The packet and the field that an input's value goes to. */
  targetOf(input: Widget): { packet?: string; field?: string } {
    const button = input.packet === undefined && this.takerOf(input);
    if (!button) return input;
    const [field] = Object.entries(button.inputs ?? {}).find(([, id]) => id === input.id) ?? [];
    return { packet: button.packet, field };
  }

  private takerOf(input: Widget): Widget | undefined {
    return [...walk(this.tree)].find(({ inputs = {} }) =>
      Object.values(inputs).some((id) => id === input.id),
    );
  }

  private carryOut(button: Widget): void {
    const inputs = Object.entries(button.inputs ?? {}).flatMap(([field, id]) => {
      const input = [...walk(this.tree)].find((widget) => widget.id === id);
      return input ? [[field, input] as const] : [];
    });
    this.sendWith(button, inputs);
    this.menu = undefined;
    if (button.close) this.close();
    if (button.open !== undefined) this.host.send("screen.open", { screen: button.open });
  }

  private sendWith({ packet, fields }: Widget, inputs: (readonly [string, Widget])[]): void {
    if (packet === undefined) return;
    const given = inputs.map(([field, input]) => ({ field, input, value: this.valueOf(input) }));
    const values = Object.fromEntries(given.map(({ field, value }) => [field, value]));
    this.host.send(packet, { ...fields, ...values }, () => {
      // What was typed comes back, to be mended.
      for (const { input, value } of given) if (input.type === "textbox") this.enter(input, value);
    });
    for (const { input, value } of given) {
      const wait = input.value === "" ? 0 : ANSWER_MILLISECONDS;
      const sent = { over: input.value, until: performance.now() + wait };
      this.entries.set(inputKey(input), { value, sent });
    }
    this.host.stir();
  }
}
