import type { ComponentChildren } from "preact";
import { useApi, type Room, type ScriptError, type SetAsideNote } from "./api.js";

export const roomLink = (room: string) => `#/rooms/${encodeURIComponent(room)}`;

const replayLink = (recording: string) =>
  `#/replays/${encodeURIComponent(recording.slice(recording.lastIndexOf("/") + 1))}`;

export function date(seconds: number): string {
  return new Date(seconds * 1000).toLocaleString(undefined, {
    dateStyle: "short",
    timeStyle: "medium",
  });
}

export function Version({ of }: { of: string | null }) {
  return <code title={of ?? ""}>{of?.slice(0, 8) ?? "none"}</code>;
}

/** Rooms are called after their mode unless someone names them, so the id comes too. */
export function RoomName({ room }: { room: Pick<Room, "room" | "name"> }) {
  return (
    <>
      <bdi class="clip">{room.name}</bdi> <code class="faint">{room.room}</code>
    </>
  );
}

export function Stat({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="stat">
      <h3>{label}</h3>
      <strong>{children}</strong>
    </div>
  );
}

interface TableProps<Row> {
  rows: Row[] | undefined;
  /** By heading. One that starts with `#` holds numbers. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  /** What keeps a row's buttons its own while rows come and go. */
  identity: (row: Row) => string | number;
  empty: string;
}

export function Table<Row>({ rows, columns, identity, empty }: TableProps<Row>) {
  if (!rows?.length) return <p class="faint">{rows && empty}</p>;
  const cells = Object.entries(columns);
  const align = (heading: string) => (heading.startsWith("#") ? "number" : undefined);
  const label = (heading: string) => heading.replace("#", "");
  return (
    <table>
      <thead>
        <tr>
          {cells.map(([heading]) => (
            <th class={align(heading)}>{label(heading)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={identity(row)}>
            {cells.map(([heading, cell]) => (
              <td class={align(heading)} data-label={label(heading) || undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface ActionProps<Reply> {
  path: string;
  method?: string;
  body?: object;
  /** A question to answer first, for what can't be undone. */
  confirm?: string;
  /** Gets the reply, unless the request failed. */
  onDone?: (reply: Reply) => void;
  /** Quick presses each count, as for Step. Otherwise a double click is one press. */
  repeats?: boolean;
  disabled?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Action<Reply>({
  path,
  method = "POST",
  body,
  confirm: question,
  onDone,
  repeats,
  children,
  ...rest
}: ActionProps<Reply>) {
  const api = useApi();
  const act = async () => {
    if (question !== undefined && !confirm(question)) return;
    const reply = await api[repeats ? "act" : "actOnce"]<Reply>(method, path, body);
    if (reply) onDone?.(reply);
  };
  return (
    <button {...rest} data-repeats={repeats} onClick={() => void act()}>
      {children}
    </button>
  );
}

/** By the second click of a double click, another row's button may have moved under the pointer. */
export function ignoreSecondClick(event: MouseEvent): void {
  const button = event.target instanceof Element && event.target.closest("button");
  if (event.detail < 2 || !button || button.dataset.repeats) return;
  event.preventDefault();
  event.stopPropagation();
}

export function Errors({ errors }: { errors: ScriptError[] | undefined }) {
  if (!errors?.length) return <p class="faint">{errors && "No script has raised an error."}</p>;
  return (
    <>
      {errors.map((error) => (
        <div class="error stack">
          <pre class="bad">{error.message}</pre>
          <div class="row faint">
            {error.handler && <span class="tag">{error.handler}</span>}
            {error.count !== undefined && (
              <span>
                ×{error.count}, first at tick {error.first_tick}
              </span>
            )}
            {error.time !== undefined && date(error.time)}
            {error.room && (
              <a href={roomLink(error.room)}>
                {error.mode} {error.room}
              </a>
            )}
          </div>
          {error.traceback && <pre class="faint">{error.traceback}</pre>}
          <div class="row">
            {error.recording ? (
              <>
                <a class="button small" href={replayLink(error.recording)}>
                  Watch
                </a>
                <pre class="grow">moontick replay {error.recording}</pre>
              </>
            ) : (
              <button
                class="small"
                disabled
                title="It has no recording. The server makes eight a minute at most."
              >
                Watch
              </button>
            )}
          </div>
        </div>
      ))}
    </>
  );
}

/** Says so when what runs is not what the files hold. */
export function NotLive({ refused, differ }: { refused: string | null; differ: boolean }) {
  if (refused)
    return (
      <div class="alert">
        <p>The files on disk were refused, so the live version plays on.</p>
        <pre>{refused}</pre>
      </div>
    );
  if (!differ) return null;
  return (
    <div class="alert warning">
      <p>The files on disk differ from the version that runs.</p>
      It was rolled back, or came from another node. The next edit or Reload puts the files live.
    </div>
  );
}

export function SetAside({ notes }: { notes: SetAsideNote[] }) {
  if (notes.length === 0) return null;
  return (
    <div class="alert warning" role="status">
      <p>Edits have set these aside. Declare them again, or roll back, and they return.</p>
      {notes.map(({ what, count, advice, seconds_left }) => (
        <div key={what}>
          <code>{what}</code> ({count}), kept for {Math.ceil(seconds_left / 60)} min more
          {advice && `: ${advice}`}
        </div>
      ))}
    </div>
  );
}
