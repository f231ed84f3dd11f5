// One open text file: editing, saving, and what to do when the disk has changed meanwhile.

import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import type { Editor, Problem } from "../editor/editor.js";
import { messageOf } from "../ui/parts.js";
import { ApiError, repeat, useApi, type Api } from "./api.js";
import { Difference } from "./difference.js";
import {
  Draft,
  isConflict,
  loadEditor,
  plain,
  readFile,
  reloadAfterSaving,
  textOf,
} from "./documents.js";

const LOOK_MILLISECONDS = 2000;

async function readText(api: Api, file: string): Promise<Draft["base"]> {
  const content = await readFile(api, file).catch((error: unknown) => {
    if (error instanceof ApiError && error.code === "not_found") return undefined;
    throw error;
  });
  const text = content ? textOf(content) : "";
  if (text === undefined)
    throw new Error(`${file} isn't UTF-8, and saving it here would damage it. Convert it first.`);
  return { hash: content?.hash, text };
}

let learnt: Promise<void> | undefined;

async function loadEditorWithLibrary(api: Api) {
  const module = await loadEditor();
  learnt ??= api.request<{ files: Record<string, string> }>("GET", "library").then(
    ({ files }) => module.learn(files),
    () => (learnt = undefined),
  );
  await learnt;
  return module;
}

interface Props {
  file: string;
  problems: Problem[];
  /** It has become edited, or has stopped being so. */
  onEdited: () => void;
}

function OpenFile({ draft, problems, onEdited }: Props & { draft: Draft }) {
  const api = useApi();
  const host = useRef<HTMLDivElement>(null);
  const saving = useRef(false);
  const [editor, setEditor] = useState<Editor>();
  /** What the disk has, when both it and the draft have changed. */
  const [theirs, setTheirs] = useState<Draft["base"]>();
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(onEdited, [draft.isEdited]);

  useEffect(() => {
    const made = loadEditorWithLibrary(api).then(({ Editor }) => {
      const onChange = (text: string) => {
        draft.text = text;
        redraw(undefined);
      };
      return host.current ? new Editor(host.current, draft.file, draft.text, onChange) : undefined;
    });
    made.then(setEditor, (error: unknown) =>
      api.tell(`The editor didn't load: ${messageOf(error)}`, "bad"),
    );
    return () => void made.then((it) => it?.destroy());
  }, []);
  useEffect(() => editor?.showProblems(problems), [editor, JSON.stringify(problems)]);

  const settle = (base: Draft["base"], text: string) => {
    draft.base = base;
    draft.text = text;
    editor?.setText(text);
    setTheirs(undefined);
    redraw(undefined);
  };

  useEffect(
    () =>
      repeat(api, LOOK_MILLISECONDS, async (isWanted) => {
        const { base } = draft;
        const disk = await readText(api, draft.file).catch(() => undefined);
        if (!editor || !disk || !isWanted() || saving.current || draft.base !== base) return;
        if (disk.hash === base.hash) setTheirs(undefined);
        else if (draft.isEdited || disk.hash === undefined) setTheirs(disk);
        else settle(disk, plain(disk.text));
      }),
    [editor],
  );

  const save = async () => {
    if (saving.current) return;
    saving.current = true;
    try {
      if (draft.isEdited || draft.base.hash === undefined) await draft.save(api);
    } catch (error) {
      api.tell(`Not saved: ${messageOf(error)}`, "bad");
      if (isConflict(error)) api.changes.dispatchEvent(new Event("change"));
      return;
    } finally {
      saving.current = false;
      redraw(undefined);
    }
    const { text, tone } = await reloadAfterSaving(api, draft.file);
    api.tell(text, tone);
  };

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      // By its place too, for keyboards that have no Latin S.
      const isS = /^[a-z]$/i.test(event.key) ? /s/i.test(event.key) : event.code === "KeyS";
      if (!isS || !(event.ctrlKey || event.metaKey) || event.altKey) return;
      event.preventDefault();
      void save();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <>
      <div class="row">
        <code class="grow clip">{draft.file}</code>
        {(draft.isEdited || !draft.base.hash) && <span class="tag">not saved</span>}
        <button
          class="small primary"
          title="Ctrl-S: save, rehearse and reload"
          onClick={() => void save()}
        >
          Save
        </button>
      </div>
      {theirs && (
        <div class="alert warning stack">
          <p>
            This file has {theirs.hash ? "changed on the disk" : "been deleted"} since you opened
            it. Red is the disk's, and green is yours.
          </p>
          <Difference file={draft.file} before={theirs.text} after={draft.text} />
          <div class="row">
            <button class="small" onClick={() => settle(theirs, plain(theirs.text))}>
              Take the disk's
            </button>
            <button class="small" onClick={() => settle(theirs, draft.text)}>
              Keep mine, to save over it
            </button>
          </div>
        </div>
      )}
      <div class="editor" ref={host} />
      {problems.map(({ line, message }) => (
        <pre class="bad problem" onClick={() => editor?.goTo(line)}>
          line {line}: {message}
        </pre>
      ))}
    </>
  );
}

/** A file that doesn't exist opens empty, and is made when it is saved. */
export function FileEditor(props: Props) {
  const api = useApi();
  const kept = Draft.all.get(props.file);
  const [draft, setDraft] = useState(kept?.isEdited ? kept : undefined);
  const [error, setError] = useState<string>();
  useEffect(() => {
    if (draft) return undefined;
    const stop = repeat(api, LOOK_MILLISECONDS, async (isWanted) => {
      const base = await readText(api, props.file).catch((failure: unknown) =>
        setError(messageOf(failure)),
      );
      if (!base || !isWanted()) return;
      stop();
      setDraft(new Draft(props.file, base));
    });
    return stop;
  }, []);
  return draft ? <OpenFile {...props} draft={draft} /> : <p class="bad">{error}</p>;
}
