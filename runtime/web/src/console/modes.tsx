import type { ComponentChildren } from "preact";
import { counted } from "../ui/parts.js";
import { useApi, usePoll, type Mode, type Report } from "./api.js";
import { date, roomLink, Settings, Table, Version } from "./widgets.js";

function summary({ modes, ms }: Report): string {
  const changed = modes.filter((mode) => mode.result !== "unchanged");
  if (changed.length === 0) return "Nothing has changed.";
  return `${changed.map((each) => `${each.mode} ${each.result} in ${counted(each.rooms, "room")}`).join("; ")} (${Math.round(ms)} ms)`;
}

function Reload({
  path = "reload",
  body,
  children,
}: {
  path?: string;
  body: object;
  children: ComponentChildren;
}) {
  const api = useApi();
  const reload = async () => {
    const report = await api.act<Report>("POST", path, body);
    if (report) api.tell(summary(report));
  };
  return (
    <button class="small" onClick={() => void reload()}>
      {children}
    </button>
  );
}

function ModeCard({ mode }: { mode: Mode }) {
  const path = `modes/${encodeURIComponent(mode.mode)}`;
  return (
    <section class="panel stack" aria-label={mode.mode}>
      <div class="row">
        <h2>{mode.title ?? mode.mode}</h2>
        <span class="grow faint">
          {mode.mode} · {counted(mode.rooms, "room")} {mode.mod && <span class="tag">mutator</span>}
        </span>
        <Reload body={{ mode: mode.mode }}>Reload</Reload>
        <Reload body={{ mode: mode.mode, force: true }}>Force, without a rehearsal</Reload>
      </div>
      {mode.error && <pre class="alert">{mode.error}</pre>}
      {mode.stale.map(({ room, error }) => (
        <pre class="alert">
          <a href={roomLink(room)}>{room}</a> runs older code: {error}
        </pre>
      ))}
      <Table
        rows={mode.versions}
        identity={(each) => each.version}
        empty="It has never loaded."
        columns={{
          Version: (each) => <Version of={each.version} />,
          Loaded: (each) => date(each.time),
          Changed: (each) => each.files.join(", "),
          "#": ({ live, version }) =>
            live ? (
              <span class="tag good">live</span>
            ) : (
              <Reload path={`${path}/rollback`} body={{ version }}>
                Roll back
              </Reload>
            ),
        }}
      />
      <details>
        <summary>Settings for all its rooms</summary>
        <div class="settings">
          <Settings path={`${path}/settings`} settings={mode.settings} />
        </div>
      </details>
    </section>
  );
}

export function ModesPage() {
  const modes = usePoll<{ modes: Mode[] }>("modes").data?.modes;
  return (
    <>
      <header class="row">
        <h1 class="grow">Modes and versions</h1>
        <Reload body={{}}>Reload all</Reload>
      </header>
      {modes?.map((mode) => (
        <ModeCard key={mode.mode} mode={mode} />
      ))}
    </>
  );
}
