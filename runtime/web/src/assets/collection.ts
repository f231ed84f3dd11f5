// A mode's sprites or its sounds, by name. After an edit, each stays as it was until its new form
// has loaded, and for good if that fails.

import { named, type Schema } from "../client/schema.js";
import { messageOf } from "../ui/parts.js";
import { downloads } from "./downloads.js";

export type Loader<Declared, Loaded> = (
  declared: Declared,
  file: (name: string) => Promise<Blob>,
) => Promise<Loaded>;

interface Entry<Loaded> {
  /** The latest declaration, as text. */
  wanted: string;
  loaded?: Loaded;
}

export class Collection<Declared extends { name: string }, Loaded> {
  private entries = new Map<string, Entry<Loaded>>();
  private declared: readonly Declared[] | undefined;

  constructor(
    private readonly noun: string,
    private readonly load: Loader<Declared, Loaded>,
  ) {}

  get(name: string | undefined): Loaded | undefined {
    return name === undefined ? undefined : this.entries.get(name)?.loaded;
  }

  /** Cheap when nothing has changed. */
  update(declared: readonly Declared[] | undefined, { assets }: Pick<Schema, "assets">): void {
    if (declared === this.declared) return;
    const before = this.entries;
    this.declared = declared;
    this.entries = new Map();
    for (const each of declared ?? []) {
      const entry = before.get(each.name) ?? { wanted: "" };
      before.delete(each.name);
      this.entries.set(each.name, entry);
      void this.refresh(entry, each, assets);
    }
    for (const name of before.keys()) downloads.failures.delete(this.titleOf(name));
  }

  private titleOf(name: string): string {
    return `${this.noun} "${name}"`;
  }

  private async refresh(
    entry: Entry<Loaded>,
    declared: Declared,
    assets: Schema["assets"],
  ): Promise<void> {
    const [wanted, title] = [JSON.stringify(declared), this.titleOf(declared.name)];
    if (entry.wanted === wanted && !downloads.failures.has(title)) return;
    entry.wanted = wanted;
    downloads.failures.delete(title);
    const isWanted = () => entry.wanted === wanted && this.entries.get(declared.name) === entry;
    try {
      const loaded = await this.load(declared, (name) =>
        downloads.get(named(assets, name) ?? { name, bytes: 0 }),
      );
      if (isWanted()) entry.loaded = loaded;
    } catch (error) {
      if (isWanted()) downloads.failures.set(title, messageOf(error));
    }
  }
}
