import type { ComponentChildren } from "preact";
import { counted } from "../ui/parts.js";
import { useApi, usePoll, type Mode, type Report } from "./api.js";
import { differenceLink } from "./difference.js";
import { summarize } from "./report.js";
import { Settings } from "./settings.js";
import { Action, date, NotLive, roomLink, SetAside, Table, Version } from "./widgets.js";

function Reload({
  path = "reload",
  ...rest
}: {
  path?: string;
  body: object;
  confirm?: string;
  class?: string;
  children: ComponentChildren;
}) {
  const api = useApi();
  return (
    <Action<Report>
      class="small"
      path={path}
      onDone={(report) => {
        const { text, tone } = summarize(report);
        api.tell(text, tone);
      }}
      {...rest}
    />
  );
}

function VersionsAndSettings({ mode }: { mode: Mode }) {
  const path = `modes/${encodeURIComponent(mode.mode)}`;
  return (
    <>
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
          <Settings path={`${path}/settings`} settings={mode.settings} folders={[mode.mode]} />
        </div>
      </details>
    </>
  );
}

function ModeCard({ mode }: { mode: Mode }) {
  return (
    <section class="panel stack" aria-label={mode.mode}>
      <div class="row">
        <h2>{mode.title ?? mode.mode}</h2>
        <span class="grow faint">
          {mode.mode} · {counted(mode.rooms, "room")} {mode.mod && <span class="tag">mutator</span>}
        </span>
        {mode.versions.length > 1 && (
          <a class="button small" href={differenceLink(mode.mode)}>
            Compare versions
          </a>
        )}
        <Reload body={{ mode: mode.mode }}>Reload</Reload>
        <Reload
          class="small danger"
          body={{ mode: mode.mode, force: true }}
          confirm={`Put the files of ${mode.mod ? "every mode" : mode.mode} into live rooms untried?`}
        >
          Force, without a rehearsal
        </Reload>
      </div>
      {mode.version ? (
        <NotLive refused={mode.error} differ={mode.files_differ} />
      ) : (
        mode.error && <pre class="alert">{mode.error}</pre>
      )}
      <SetAside notes={mode.set_aside} />
      {mode.stale.map(({ room, error }) => (
        <pre class="alert">
          <a href={roomLink(room)}>{room}</a> runs older code: {error}
        </pre>
      ))}
      {mode.mod ? (
        <p class="faint">It has no versions of its own: reloading it reloads every mode.</p>
      ) : (
        <VersionsAndSettings mode={mode} />
      )}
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
