// The words that come and go over a game: log lines, toasts, banners and script problems.

import type { Notice } from "../client/messages.js";
import type { Span } from "../hints/scope.js";

export type Channel = "log" | "toast" | "banner";

export interface Item {
  id: number;
  spans: Span[];
  sub?: Span[];
  color?: string;
  /** On the page's clock, in milliseconds. */
  until: number;
}

const CHANNELS = {
  log: { kept: 100, seconds: 10 },
  toast: { kept: 3, seconds: 3 },
  banner: { kept: 1, seconds: 2.5 },
};

export function isChannel(effect: unknown): effect is Channel {
  return typeof effect === "string" && Object.hasOwn(CHANNELS, effect);
}

const wording = (item: Pick<Item, "spans">) => item.spans.map((span) => span.text).join("");

export class Feed {
  /** The newest refusal, error and warning. They stay until the scripts load, or are dismissed. */
  problems: Notice[] = [];
  private readonly items: Record<Channel, Item[]> = { log: [], toast: [], banner: [] };
  private count = 0;

  add(
    channel: Channel,
    item: Omit<Item, "id" | "until">,
    seconds = CHANNELS[channel].seconds,
  ): void {
    // A toast that says the same again only stays longer.
    const same =
      channel === "toast"
        ? this.current(channel).find((old) => wording(old) === wording(item))
        : undefined;
    const until = performance.now() + seconds * 1000;
    if (same) same.until = until;
    else
      this.items[channel] = [...this.items[channel], { ...item, id: this.count++, until }].slice(
        -CHANNELS[channel].kept,
      );
  }

  toast(text: string, color?: string, seconds?: number): void {
    this.add("toast", { spans: [{ text }], color }, seconds);
  }

  /** What is neither an error nor a warning is the all-clear, as when a refused edit is undone. */
  report(notice: Notice): void {
    const others = this.problems.filter(
      (old) => old.level !== notice.level || old.refusal !== notice.refusal,
    );
    const isProblem = notice.level === "error" || notice.level === "warn";
    this.problems = isProblem ? [...others, notice] : [];
    if (!isProblem) this.toast(notice.text);
  }

  current(channel: Channel): Item[] {
    const now = performance.now();
    return this.items[channel].filter((item) => item.until > now);
  }

  history(): Item[] {
    return this.items.log;
  }
}
