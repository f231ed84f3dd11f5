// JSON as a tree that stays open while its values change.

import { useState } from "preact/hooks";
import { table, word } from "../hints/looks.js";

const PAGE = 100;

/** What a closed branch says of itself: who or what it is, if it has a name, or else its size. */
function previewOf(value: object): string {
  if (Array.isArray(value)) return `[${value.length}]`;
  const { name, kind, task, event } = table(value);
  return word(name ?? kind ?? task ?? event) ?? `{${Object.keys(value).length}}`;
}

function Branch({ name, value, open: initially }: { name: string; value: object; open: boolean }) {
  const [open, setOpen] = useState(initially);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {name} <span class="faint">{previewOf(value)}</span>
      </summary>
      {open && <Tree value={value} />}
    </details>
  );
}

export function Tree({ value, opened = [] }: { value: object; opened?: string[] }) {
  const [limit, setLimit] = useState(PAGE);
  // Lists count from 1, as they do for the script.
  const entries: [string, unknown][] = Array.isArray(value)
    ? value.map((item, index) => [String(index + 1), item])
    : Object.entries(value);
  return (
    <div class="tree">
      {entries.slice(0, limit).map(([name, item]) =>
        typeof item === "object" && item !== null ? (
          <Branch key={name} name={name} value={item} open={opened.includes(name)} />
        ) : (
          <div key={name} class="leaf">
            {name}:{" "}
            <span data-type={typeof item}>{item === null ? "nil" : JSON.stringify(item)}</span>
          </div>
        ),
      )}
      {entries.length > limit && (
        <button class="small" onClick={() => setLimit(limit + 5 * PAGE)}>
          {entries.length - limit} more
        </button>
      )}
    </div>
  );
}
