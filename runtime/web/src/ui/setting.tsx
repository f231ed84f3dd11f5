// One of a mode's settings, as whichever control suits its value.

import type { InputHTMLAttributes } from "preact";
import { useId, useState } from "preact/hooks";
import { clamp } from "../client/geometry.js";
import { finite } from "../hints/looks.js";

export interface SettingInfo {
  name: string;
  default?: unknown;
  min?: number | null;
  max?: number | null;
  doc?: string | null;
  whole?: boolean;
  one_of?: unknown[] | null;
}

interface Props {
  setting: SettingInfo;
  value: unknown;
  /** What null goes back to, if that isn't the default. */
  reset?: unknown;
  onChange: (value: unknown) => void;
}

/** A setting with no range still gets a slider, around its default. */
function sliderRange({ min, max, whole, default: usual }: SettingInfo): {
  min: number;
  max: number;
  step: number;
} {
  const middle = finite(usual) ?? 0;
  const reach = 3 * Math.abs(middle) || 10;
  const lowest = min ?? (middle < 0 ? middle - reach : 0);
  const highest = max ?? middle + reach;
  // Round values are the easiest to drag to. The box beside it takes those in between.
  const round = [lowest, middle, highest].every(Number.isInteger) && highest - lowest > 1;
  return {
    min: lowest,
    max: highest,
    step: whole || round ? 1 : 10 ** Math.floor(Math.log10((highest - lowest || 1) / 50)),
  };
}

/** Shows the value in force, except while someone types. */
function Box({
  value,
  onCommit,
  ...rest
}: InputHTMLAttributes & { onCommit: (box: HTMLInputElement) => void }) {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      {...rest}
      value={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onChange={(event) => {
        onCommit(event.currentTarget);
        setTyped(undefined);
      }}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Control({ setting, value, onChange, id }: Props & { id: string }) {
  const options = setting.one_of;
  if (options) {
    return (
      <select
        id={id}
        class="wide"
        onChange={(event) => onChange(options[event.currentTarget.selectedIndex])}
      >
        {options.map((option) => (
          <option selected={option === value}>{String(option)}</option>
        ))}
      </select>
    );
  }
  if (typeof value === "boolean") {
    return (
      <input
        id={id}
        class="wide"
        type="checkbox"
        checked={value}
        onChange={() => onChange(!value)}
      />
    );
  }
  if (typeof value === "string") {
    return (
      <Box id={id} class="wide" type="text" value={value} onCommit={(box) => onChange(box.value)} />
    );
  }
  if (typeof value !== "number") return <code class="wide clip">{JSON.stringify(value)}</code>;
  const set = ({ valueAsNumber }: HTMLInputElement) => {
    const number = setting.whole ? Math.round(valueAsNumber) : valueAsNumber;
    if (Number.isFinite(number))
      onChange(clamp(number, setting.min ?? -Infinity, setting.max ?? Infinity));
  };
  return (
    <>
      <input
        id={id}
        type="range"
        {...sliderRange(setting)}
        value={value}
        onInput={(event) => set(event.currentTarget)}
      />
      <Box
        type="number"
        step={setting.whole ? 1 : "any"}
        aria-label={`${setting.name}, exactly`}
        value={value}
        onCommit={set}
      />
    </>
  );
}

export function SettingRow(props: Props) {
  const { setting, value, reset = setting.default, onChange } = props;
  const id = useId();
  const changed = JSON.stringify(value) !== JSON.stringify(reset);
  return (
    <div class="setting">
      <label for={id} class="clip" title={setting.name}>
        {setting.name}
      </label>
      <Control {...props} id={id} />
      {changed && (
        <button
          type="button"
          title={`Back to ${JSON.stringify(reset)}`}
          onClick={() => onChange(null)}
        >
          ↺
        </button>
      )}
      {setting.doc && <small>{setting.doc}</small>}
    </div>
  );
}
