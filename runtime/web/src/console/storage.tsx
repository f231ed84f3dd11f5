// What rooms keep with room:write: its keys, and an editor for one value.

import { useEffect, useState } from "preact/hooks";
import { useApi, usePoll, type Mode } from "./api.js";
import "./storage.css";
import { Action, Table } from "./widgets.js";

interface Keys {
  keys: { key: string; version: number }[];
  next: string | null;
}

/** Version 0 is a key that has no value yet. */
interface Draft {
  text: string;
  version: number;
}

function Editor({ space, name, onClose }: { space: string; name: string; onClose: () => void }) {
  const api = useApi();
  const path = `storage/${encodeURIComponent(space)}/value?key=${encodeURIComponent(name)}`;
  const { data, error, code } = usePoll<Draft>(`${path}&as=text`, 2000);
  const stored = code === "no_such_key" ? { text: "", version: 0 } : data;
  // An edit keeps the version that it began from, so it can't undo what a room has written since.
  const [draft, setDraft] = useState<Draft>();
  const shown = draft ?? stored;
  const isStale = draft && stored && draft.version !== stored.version;

  const save = async (event: Event) => {
    event.preventDefault();
    const reply = draft && (await api.actOnce<{ version: number }>("PUT", path, draft));
    if (!reply) return;
    setDraft(undefined);
    api.tell(`Saved ${name}, as version ${reply.version}.`);
  };

  return (
    <form class="panel stack" aria-label="Value" onSubmit={(event) => void save(event)}>
      <div class="row">
        <h2 class="grow clip">
          <bdi>{name}</bdi>
        </h2>
        <span class="faint">
          {stored && (stored.version ? `version ${stored.version}` : "new")}
        </span>
      </div>
      {error && code !== "no_such_key" && <p class="alert">{error}</p>}
      {isStale && (
        <p class="alert warning">
          It has been written since you began. Copy what you need, and press Discard.
        </p>
      )}
      <textarea
        aria-label="JSON"
        rows={16}
        spellcheck={false}
        placeholder='JSON, such as { "gold": 10 }'
        disabled={!shown}
        value={shown?.text ?? ""}
        onInput={(event) =>
          setDraft({ text: event.currentTarget.value, version: shown?.version ?? 0 })
        }
      />
      <div class="row">
        <button class="primary" disabled={!draft}>
          Save
        </button>
        <button type="button" disabled={!draft} onClick={() => setDraft(undefined)}>
          Discard
        </button>
        <span class="grow" />
        <span onClick={(event) => event.preventDefault()}>
          <Action
            method="DELETE"
            path={`${path}&version=${stored?.version ?? 0}`}
            confirm={`Delete ${name}? This can't be undone.`}
            disabled={!stored?.version}
            onDone={onClose}
          >
            Delete
          </Action>
        </span>
      </div>
    </form>
  );
}

function Space({ space }: { space: string }) {
  const [prefix, setPrefix] = useState("");
  const [from, setFrom] = useState("");
  const [open, setOpen] = useState<string>();
  const { data, error } = usePoll<Keys>(
    `storage/${encodeURIComponent(space)}?prefix=${encodeURIComponent(prefix)}&from=${encodeURIComponent(from)}`,
    2000,
  );
  useEffect(() => setFrom(""), [prefix]);
  const isKnown = data?.keys.some(({ key }) => key === prefix);
  return (
    <div class="storage">
      <section class="panel stack" aria-label="Keys">
        <div class="row">
          <input
            class="grow"
            aria-label="Key"
            placeholder="Find or add a key"
            value={prefix}
            onInput={(event) => setPrefix(event.currentTarget.value)}
          />
          <button disabled={prefix === "" || isKnown} onClick={() => setOpen(prefix)}>
            Add
          </button>
        </div>
        {error && <p class="alert">{error}</p>}
        <Table
          rows={data?.keys}
          identity={(row) => row.key}
          empty={prefix ? "No key begins with that." : "No script has written anything here."}
          columns={{
            Key: ({ key }) => (
              <button class="key" aria-current={key === open} onClick={() => setOpen(key)}>
                <bdi>{key}</bdi>
              </button>
            ),
            "#Version": (row) => row.version,
          }}
        />
        <div class="row">
          {from && <button onClick={() => setFrom("")}>First keys</button>}
          {data?.next && <button onClick={() => setFrom(data.next ?? "")}>Next keys</button>}
        </div>
      </section>
      {open !== undefined && (
        <Editor key={open} space={space} name={open} onClose={() => setOpen(undefined)} />
      )}
    </div>
  );
}

export function StoragePage() {
  const { data, error } = usePoll<{ spaces: string[] }>("storage", 5000);
  const modes = usePoll<{ modes: (Mode & { profile?: string })[] }>("modes", 5000).data?.modes;
  const [chosen, setChosen] = useState<string>();
  const unused = modes?.filter((mode) => !mode.mod).map((mode) => mode.profile ?? mode.mode);
  const spaces = data && unused ? [...new Set([...data.spaces, ...unused])] : [];
  useEffect(() => setChosen((old) => old ?? spaces[0]), [spaces[0]]);
  return (
    <>
      <header class="row">
        <h1 class="grow">Storage</h1>
        <select
          aria-label="Space"
          value={chosen}
          onChange={(event) => setChosen(event.currentTarget.value)}
        >
          {spaces.map((space) => (
            <option>{space}</option>
          ))}
        </select>
      </header>
      {error && <p class="alert">{error}</p>}
      {chosen !== undefined && <Space key={chosen} space={chosen} />}
    </>
  );
}
