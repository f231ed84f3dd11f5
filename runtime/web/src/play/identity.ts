// Who this tab is. A key is one player, and their newest connection ends the older, so each open
// tab takes a numbered slot with a key and a name of its own: two tabs are two players, a refresh
// keeps its slot, and tomorrow's first tab is today's first player again.

import { recall, remember } from "../ui/parts.js";

const ADJECTIVES = ["Brave", "Swift", "Lucky", "Quiet", "Sly", "Bright", "Wild", "Jolly"];
const ANIMALS = ["Otter", "Moth", "Fox", "Owl", "Hare", "Newt", "Lynx", "Wren"];
/** How long the page that a refresh replaces may take to let go of its slot. */
const HANDOVER_MILLISECONDS = 1000;

function anyOf(words: string[]): string {
  return words[Math.floor(Math.random() * words.length)] ?? "";
}

/** Holds the slot until the page goes. Without https or localhost there are no locks to ask. */
function claim(slot: number, options: LockOptions): Promise<boolean> {
  if (!("locks" in navigator)) return Promise.resolve(true);
  return new Promise((resolve) => {
    navigator.locks
      .request(`moontick.slot.${slot}`, options, (lock) => {
        resolve(lock !== null);
        return lock && new Promise(() => undefined);
      })
      .catch(() => resolve(options.signal === undefined));
  });
}

export class Identity {
  private constructor(private readonly slot: number) {
    remember("sessionStorage", "slot", String(slot));
  }

  static async take(): Promise<Identity> {
    const last = Number(recall("sessionStorage", "slot"));
    if (last >= 0 && (await claim(last, { signal: AbortSignal.timeout(HANDOVER_MILLISECONDS) })))
      return new Identity(last);
    let slot = 0;
    while (!(await claim(slot, { ifAvailable: true }))) slot++;
    return new Identity(slot);
  }

  get key(): string | undefined {
    return recall("localStorage", `key.${this.slot}`);
  }

  /** Made up at the first visit. */
  get name(): string {
    const name = recall("localStorage", `name.${this.slot}`);
    return name ?? (this.name = `${anyOf(ADJECTIVES)} ${anyOf(ANIMALS)}`);
  }

  set name(name: string) {
    remember("localStorage", `name.${this.slot}`, name);
  }

  /** A token's player has no key, and leaves the guest's alone. */
  saveKey(key: string): void {
    if (key) remember("localStorage", `key.${this.slot}`, key);
  }

  /** From the next load on, this tab is somebody else. */
  abandon(): void {
    remember("sessionStorage", "slot", String(this.slot + 1));
  }
}
