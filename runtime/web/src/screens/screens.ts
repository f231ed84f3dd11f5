// The screens of one match: which are showing, and the keys that open and close them.

import type { Client } from "../client/client.js";
import type { Match } from "../client/match.js";
import { named, type Fields } from "../client/schema.js";
import type { ScreenOptions } from "../client/screens.js";
import { Showing, type Host } from "./showing.js";

export class Screens implements Host {
  private known = new Map<string, Showing>();
  /** By packet, for the latest that a widget sent. */
  private readonly onRefusal = new Map<string | undefined, (() => void) | undefined>();

  constructor(
    private readonly client: Client,
    readonly match: Match,
    readonly stir: () => void,
    signal: AbortSignal,
  ) {
    client.on("error", ({ packet }) => this.onRefusal.get(packet)?.(), signal);
  }

  /** Lowest first. */
  showing(): Showing[] {
    const now = new Map<string, Showing>();
    for (const { name, tree } of this.match.screens) {
      const options = named(this.match.schema.screens, name);
      if (!options) continue;
      const screen = this.known.get(name) ?? new Showing(options, tree, this);
      now.set(name, Object.assign(screen, { options, tree }));
    }
    this.known = now;
    return [...now.values()];
  }

  /** Those that the player may open. */
  offered(): ScreenOptions[] {
    return (this.match.schema.screens ?? []).filter(({ openable }) => openable);
  }

  isShowing(name: string): boolean {
    return this.match.screens.some((screen) => screen.name === name);
  }

  toggle({ name }: ScreenOptions): void {
    const screen = this.showing().find(({ options }) => options.name === name);
    if (screen) screen.close();
    else this.send("screen.open", { screen: name });
  }

  /** True if a screen has taken the press. */
  press(bind: string): boolean {
    const showing = this.showing().reverse();
    const modal = showing.find(({ options }) => options.modal);
    if (bind === "escape") {
      const reached = modal ? [modal] : showing;
      if (reached.some((screen) => screen.dismiss())) return true;
      const top = reached.find(({ options }) => options.closable);
      top?.close();
      return top !== undefined;
    }
    const bound = this.offered().filter((options) => options.bind === bind);
    if (modal?.options.closable === false) return false;
    for (const options of bound) this.toggle(options);
    return bound.length > 0;
  }

  send(packet: string, fields: Fields, refused?: () => void): void {
    this.onRefusal.set(packet, refused);
    this.client.send(packet, fields);
  }
}
