// The lobby's forms: a mode's join fields, and the making of a room.

import { useState } from "preact/hooks";
import type { CreateOptions, Lobby } from "../client/messages.js";
import {
  defaultOf,
  fit,
  isInteger,
  isNumber,
  type Field,
  type Fields,
  type Schema,
} from "../client/schema.js";
import { inOrder, labelOf, humanized } from "../hints/looks.js";
import { submitted } from "../ui/parts.js";
import { SettingRow } from "../ui/setting.js";
import { TooLong } from "./length.js";
import { ModChoice, modsFor } from "./mods.js";

interface FieldProps {
  field: Field;
  value: unknown;
  onChange: (value: unknown) => void;
}

function Control({ field, value, onChange }: FieldProps) {
  const label = labelOf(field);
  if (field.one_of) {
    return (
      <>
        {field.one_of.map((option) => (
          <button type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
            {humanized(String(option))}
          </button>
        ))}
      </>
    );
  }
  if (field.type === "bool")
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={value === true}
        onChange={() => onChange(value !== true)}
      />
    );
  if (field.type === "string") {
    const text = typeof value === "string" ? value : "";
    return (
      <>
        <input
          aria-label={label}
          value={text}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
        <TooLong text={text} max={field.max} />
      </>
    );
  }
  const ranged = field.max !== undefined && (field.min !== undefined || field.type.startsWith("u"));
  return (
    <>
      <input
        type={ranged ? "range" : "number"}
        aria-label={label}
        min={ranged ? (field.min ?? 0) : field.min}
        max={field.max}
        step={field.step ?? (isInteger(field) ? 1 : "any")}
        value={Number(value ?? 0)}
        onChange={(event) => onChange(fit(field, event.currentTarget.valueAsNumber || 0))}
      />
      {ranged && Number(Number(value ?? 0).toFixed(2))}
    </>
  );
}

function isAskable(field: Field): boolean {
  return !field.list && (isNumber(field) || field.type === "bool" || field.type === "string");
}

/** What the player chose before, where the mode still accepts it, and otherwise the defaults. */
export function joinData(schema: Schema, chosen: Fields): Fields {
  const accepts = (field: Field, value: unknown) =>
    field.one_of?.includes(value) ??
    (isNumber(field)
      ? typeof value === "number" && fit(field, value) === value
      : typeof value === (field.type === "bool" ? "boolean" : "string"));
  const entries = (schema.join_fields ?? []).map((field) => {
    const value = chosen[field.name];
    return [
      field.name,
      isAskable(field) && accepts(field, value) ? value : defaultOf(field),
    ] as const;
  });
  return Object.fromEntries(entries);
}

export function JoinFields({
  schema,
  values,
  onChange,
}: {
  schema: Schema;
  values: Fields;
  onChange: (values: Fields) => void;
}) {
  return (
    <>
      {inOrder(schema.join_fields ?? [])
        .filter(isAskable)
        .map((field) => (
          <div class="field" key={field.name} role="group" aria-label={labelOf(field)}>
            <h3>{labelOf(field)}</h3>
            <div class="row">
              <Control
                field={field}
                value={values[field.name]}
                onChange={(value) => onChange({ ...values, [field.name]: value })}
              />
            </div>
          </div>
        ))}
    </>
  );
}

export const CUSTOM_ROOM = "This is a custom room: progress and scores made in it are not saved.";

interface NewRoomProps {
  schema: Schema;
  mods: Lobby["mods"];
  onCreate: (options: Omit<CreateOptions, "mode">) => void;
}

export function NewRoom({ schema, mods, onCreate }: NewRoomProps) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const [settings, setSettings] = useState<Fields>({});
  const [ticked, setTicked] = useState<string[]>([]);
  const fixed = schema.custom_rooms === "none";
  const offered = fixed ? [] : modsFor(schema, mods);
  const chosen = ticked.filter((name) => offered.some(({ mod }) => mod === name));
  const changed = chosen.length > 0 || Object.values(settings).some((value) => value !== undefined);
  const create = () =>
    onCreate({
      name: name.trim() || undefined,
      password: password || undefined,
      settings,
      mods: chosen,
    });
  return (
    <form class="stack new-room" onSubmit={submitted(create)}>
      <div class="row">
        <input
          class="grow"
          aria-label="Room name"
          placeholder="Room name"
          maxLength={40}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <input
          class="grow"
          type="password"
          autocomplete="new-password"
          aria-label="Password"
          placeholder="Password, if any"
          value={password}
          onInput={(event) => setPassword(event.currentTarget.value)}
        />
      </div>
      {offered.length > 0 && <ModChoice mods={offered} chosen={chosen} onChange={setTicked} />}
      <div class="stack settings">
        {schema.settings
          ?.filter((setting) => !fixed && !setting.locked)
          .map((setting) => (
            <SettingRow
              key={setting.name}
              setting={{ ...setting, default: setting.value ?? setting.default }}
              value={settings[setting.name] ?? setting.value ?? setting.default}
              onChange={(value) => setSettings({ ...settings, [setting.name]: value ?? undefined })}
            />
          ))}
      </div>
      {changed && schema.custom_rooms !== "saved" && (
        <p role="status" class="faint">
          With a changed setting or a mod, this is a custom room: progress and scores made in it are
          not saved.
        </p>
      )}
      <button class="primary">Create the room</button>
    </form>
  );
}
