// Choosing a new room's mods.

import type { ModListing } from "../client/messages.js";
import type { Schema } from "../client/schema.js";

/** Those mods and all that they need, each after its needs. */
function withNeeds(mods: ModListing[], names: string[]): string[] {
  const seen = new Set<string>();
  const visit = (name: string): string[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    return [...(mods.find(({ mod }) => mod === name)?.needs ?? []).flatMap(visit), name];
  };
  return names.flatMap(visit);
}

function conflict(mods: ModListing[], these: string[], those: string[]): boolean {
  const refuses = (a: string[], b: string[]) =>
    mods.some(({ mod, conflicts }) => a.includes(mod) && conflicts?.some((it) => b.includes(it)));
  return refuses(these, those) || refuses(those, these);
}

/** Ticking a mod ticks what it needs, and unticks what it conflicts with. Unticking one unticks
 * whatever needs it. */
function toggled(mods: ModListing[], chosen: string[], mod: string): string[] {
  if (chosen.includes(mod)) return chosen.filter((it) => !withNeeds(mods, [it]).includes(mod));
  const added = withNeeds(mods, [mod]);
  const kept = chosen.filter((it) => !conflict(mods, withNeeds(mods, [it]), added));
  return withNeeds(mods, [...kept, mod]);
}

/** Those that load with the mode, and that it doesn't have anyway. */
export function modsFor(schema: Schema, mods: ModListing[]): ModListing[] {
  return mods.filter(
    ({ mod, modes }) => (modes?.includes(schema.mode) ?? true) && !schema.mods?.includes(mod),
  );
}

interface Props {
  mods: ModListing[];
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

export function ModChoice({ mods, chosen, onChange }: Props) {
  const titleOf = (name: string) => mods.find(({ mod }) => mod === name)?.title ?? name;
  return (
    <div class="field" role="group" aria-label="Mods">
      <h3>Mods</h3>
      <div class="mods">
        {mods.map(({ mod, about, version, needs }) => (
          <button
            key={mod}
            type="button"
            aria-pressed={chosen.includes(mod)}
            onClick={() => onChange(toggled(mods, chosen, mod))}
          >
            <span>
              <bdi>{titleOf(mod)}</bdi> {version && <small>{version}</small>}
            </span>
            {about && <small dir="auto">{about}</small>}
            {needs && <small>Needs {needs.map(titleOf).join(", ")}</small>}
          </button>
        ))}
      </div>
    </div>
  );
}
