// Files, which `moontick run --edit` adds: the served folders, an editor, and their tests.

import { useEffect, useReducer, useState } from "preact/hooks";
import type { Problem } from "../editor/editor.js";
import { messageOf } from "../ui/parts.js";
import { useApi, usePoll, type Api, type Mode, type Room, type ScriptError } from "./api.js";
import { differenceLink } from "./difference.js";
import {
  bytesOf,
  Draft,
  fileLink,
  folderOf,
  LARGEST_FILE,
  readFile,
  reloadAfterSaving,
  writeFile,
  type Content,
  type ServedFile,
} from "./documents.js";
import { FileEditor } from "./file_editor.js";
import "./files.css";
import { Action } from "./widgets.js";

interface TestRun {
  running: boolean;
  passed: boolean;
  output: string;
}

const IMAGE = /\.(png|webp|svg)$/i;
const SOUND = /\.(ogg|wav|mp3)$/i;

/** The lines of `texts` that point into the file at `path`. */
function problemsIn(path: string, texts: string[]): Problem[] {
  const lines = new Set(texts.flatMap((text) => text.split("\n")));
  return Array.from(lines).flatMap((text) => {
    const [, before = "", line, message = ""] = /^(.*?):(\d+): (.*)/.exec(text) ?? [];
    const isHere = before === path || before.endsWith(` ${path}`);
    return line && isHere ? [{ line: Number(line), message }] : [];
  });
}

/** Why edits were refused, and the errors of running code that is what the files hold. */
function useComplaints(): string[] {
  const modes = usePoll<{ modes: Mode[] }>("modes").data?.modes ?? [];
  const rooms = usePoll<{ rooms: Room[] }>("rooms", 2000).data?.rooms ?? [];
  const errors = usePoll<{ errors: ScriptError[] }>("errors", 2000).data?.errors ?? [];
  const running = [...modes, ...rooms.filter((room) => !room.refused && !room.stale)].filter(
    (each) => !each.files_differ,
  );
  const current = errors.filter((error) =>
    running.some(({ version }) => version === error.version),
  );
  return [
    ...modes.map((mode) => mode.error),
    ...rooms.map((room) => room.refused),
    ...current.map((error) => error.message),
  ].filter((text) => text !== null);
}

/** False if the operator would rather keep the file that is there. */
async function upload(api: Api, file: string, dropped: File, exists: boolean): Promise<boolean> {
  if (dropped.size > LARGEST_FILE)
    throw new Error(`${dropped.name} is larger than ${LARGEST_FILE >> 20} MiB.`);
  const old = exists ? await readFile(api, file) : undefined;
  if (old && !confirm(`Replace ${file}?`)) return false;
  await writeFile(api, file, new Uint8Array(await dropped.arrayBuffer()), old?.hash);
  return true;
}

async function playStart(sound: Content): Promise<void> {
  const speaker = new AudioContext();
  const buffer = await speaker.decodeAudioData(bytesOf(sound).buffer as ArrayBuffer);
  const source = new AudioBufferSourceNode(speaker, { buffer });
  source.connect(speaker.destination);
  source.onended = () => void speaker.close();
  source.start(0, 0, 10);
}

function Asset({ file }: { file: string }) {
  const api = useApi();
  const { data, error } = usePoll<Content>(`file?file=${encodeURIComponent(file)}`, 30_000);
  const [size, setSize] = useState("");
  if (!data) return <p class="bad">{error}</p>;
  const type = file.endsWith(".svg") ? "svg+xml" : file.slice(file.lastIndexOf(".") + 1);
  return (
    <>
      <code>
        {file} {size}
      </code>
      <div class="asset">
        {IMAGE.test(file) ? (
          <img
            alt={file}
            src={`data:image/${type};base64,${data.base64}`}
            onLoad={({ currentTarget: image }) =>
              setSize(`(${image.naturalWidth} × ${image.naturalHeight})`)
            }
          />
        ) : (
          <button
            onClick={() =>
              void playStart(data).catch((failure: unknown) => api.tell(messageOf(failure), "bad"))
            }
          >
            Play its start
          </button>
        )}
      </div>
    </>
  );
}

function FileList({
  files,
  open,
  complaints,
}: {
  files: ServedFile[];
  open: string;
  complaints: string[];
}) {
  const folders = new Set(files.map(({ file }) => folderOf(file)));
  return (
    <section class="panel file-list" aria-label="Files">
      {Array.from(folders, (folder) => (
        <details key={folder} open={folderOf(open) === folder}>
          <summary>{folder}</summary>
          {files
            .filter(({ file }) => folderOf(file) === folder)
            .map(({ file, path }) => (
              <a
                key={file}
                href={fileLink(file)}
                aria-current={file === open ? "page" : undefined}
                class={problemsIn(path, complaints).length > 0 ? "clip bad" : "clip"}
              >
                {file.slice(folder.length + 1)} {Draft.all.get(file)?.isEdited && "•"}
              </a>
            ))}
        </details>
      ))}
    </section>
  );
}

function Tests({ run, onHide }: { run: TestRun; onHide: () => void }) {
  return (
    <section class="panel stack tests" aria-label="Tests">
      <div class="row">
        <h2>Tests of the saved files</h2>
        <span class={`tag ${run.running ? "" : run.passed ? "good" : "bad"}`}>
          {run.running ? "running" : run.passed ? "passed" : "failed"}
        </span>
        <span class="grow" />
        <button class="small" onClick={onHide}>
          Hide
        </button>
      </div>
      <pre>{run.output}</pre>
    </section>
  );
}

/** Files that are only in the editor: new ones, and those that were deleted under their edits. */
function onlyDrafted(files: ServedFile[]): ServedFile[] {
  return Array.from(Draft.all.values())
    .filter((draft) => draft.isEdited && !files.some(({ file }) => file === draft.file))
    .map(({ file }) => ({ file, path: file }));
}

/** `name` is the open file's. With none, it opens the first. */
export function FilesPage({ name }: { name: string }) {
  const api = useApi();
  const { data, error } = usePoll<{ files: ServedFile[] }>("files", 3000);
  const [testing, setTesting] = useState(false);
  const tests = usePoll<TestRun>("tests", testing ? 500 : 5000).data;
  const complaints = [...useComplaints(), testing && tests ? tests.output : ""];
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const files = data?.files ?? [];
  const first = files.find(({ file }) => file.endsWith("/init.lua")) ?? files[0];
  useEffect(() => {
    if (!name && first) location.replace(fileLink(first.file));
  }, [name, first?.file]);
  if (!data || !name) return <p class="bad">{error}</p>;

  const folder = folderOf(name);
  const path = files.find(({ file }) => file === name)?.path ?? name;
  const beside = name.slice(0, name.lastIndexOf("/") + 1);

  const add = async (dropped: File[]) => {
    try {
      let last: string | undefined;
      for (const each of dropped) {
        const file = beside + each.name;
        if (
          await upload(
            api,
            file,
            each,
            files.some((known) => known.file === file),
          )
        )
          last = file;
      }
      if (!last) return;
      const { text, tone } = await reloadAfterSaving(api, last);
      api.tell(text, tone);
    } catch (failure) {
      api.tell(messageOf(failure), "bad");
    }
  };

  // Before the editor sees it, which would paste the file's text.
  const onDrop = (event: DragEvent) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    void add(Array.from(event.dataTransfer.files));
  };

  const create = () => {
    const typed = prompt(`A new file in ${folder}, such as rules.lua or levels/one.lua:`)?.trim();
    if (typed) location.hash = fileLink(`${folder}/${typed}`);
  };

  return (
    <div class="files stack" onDropCapture={onDrop} onDragOver={(event) => event.preventDefault()}>
      <header class="row">
        <h1 class="grow title">Files</h1>
        <button onClick={create}>New file</button>
        <label class="button" title={`Or drop them on this page. They go into ${beside}`}>
          Add an image or a sound
          <input
            type="file"
            multiple
            hidden
            onChange={({ currentTarget: input }) =>
              void add(Array.from(input.files ?? [])).then(() => (input.value = ""))
            }
          />
        </label>
        <a class="button" href={differenceLink(folder)}>
          Compare versions
        </a>
        {tests?.running ? (
          <Action method="DELETE" path="tests">
            Stop the tests
          </Action>
        ) : (
          <Action path="tests" body={{ folder }} onDone={() => setTesting(true)}>
            Run the tests
          </Action>
        )}
      </header>
      <div class="workbench">
        <FileList files={[...files, ...onlyDrafted(files)]} open={name} complaints={complaints} />
        <section class="panel stack">
          {IMAGE.test(name) || SOUND.test(name) ? (
            <Asset key={name} file={name} />
          ) : (
            <FileEditor
              key={name}
              file={name}
              problems={problemsIn(path, complaints)}
              onEdited={() => redraw(undefined)}
            />
          )}
        </section>
      </div>
      {testing && tests && <Tests run={tests} onHide={() => setTesting(false)} />}
    </div>
  );
}
