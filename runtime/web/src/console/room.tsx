import { useState } from "preact/hooks";
import { clock } from "../hints/scope.js";
import { bytes } from "../ui/parts.js";
import { usePoll, type RoomDetail, type ScriptError } from "./api.js";
import { BanButton } from "./players.js";
import { Plots } from "./plots.js";
import { Prompt } from "./prompt.js";
import { Settings } from "./settings.js";
import { Tree } from "./tree.js";
import { LiveView } from "./view.js";
import { Action, Errors, NotLive, RoomName, SetAside, Table, Version } from "./widgets.js";

interface TabProps {
  path: string;
  room: RoomDetail;
}

interface Handler {
  event: string;
  id: string | null;
  file: string;
  line: number;
  calls: number;
  errors: number;
  ms: number;
  allocated: number;
  switched_off: boolean;
}

function Seats({ path, room }: TabProps) {
  return (
    <Table
      rows={room.seats}
      identity={(seat) => seat.player}
      empty="Nobody is here."
      columns={{
        Player: (seat) => (
          <>
            <bdi>{seat.name}</bdi>{" "}
            {seat.bot ? (
              <span class="tag">bot</span>
            ) : (
              !seat.connected && <span class="tag bad">away</span>
            )}
          </>
        ),
        "#Id": (seat) => seat.player,
        "#": (seat) => (
          <>
            {!seat.bot && <BanButton player={seat.player} name={seat.name} />}{" "}
            <Action class="small" path={`${path}/kick`} body={{ player: seat.player }}>
              Kick
            </Action>
          </>
        ),
      }}
    />
  );
}

function State({ path }: TabProps) {
  const { data, error } = usePoll<object>(`${path}/state`);
  return data ? <Tree value={data} opened={["room"]} /> : <p class="bad">{error}</p>;
}

function Profile({ path }: TabProps) {
  const { data } = usePoll<{ on: boolean; handlers: Handler[] }>(`${path}/profile`);
  if (!data) return null;
  const handlers = [...data.handlers].sort((a, b) => b.ms - a.ms || b.calls - a.calls);
  const total = handlers.reduce((sum, handler) => sum + handler.ms, 0) || 1;
  return (
    <>
      <div class="row">
        <span class="grow faint">Time and memory are counted only while it is on.</span>
        <Action method="PUT" path={`${path}/profile`} body={{ on: !data.on }}>
          {data.on ? "Stop" : "Start"} profiling
        </Action>
      </div>
      <Table
        rows={handlers}
        identity={(handler) => [handler.event, handler.id, handler.file, handler.line].join()}
        empty="It has no handlers."
        columns={{
          Handler: (handler) => (
            <>
              {handler.event} <span class="faint">{handler.id}</span>{" "}
              {handler.errors > 0 && <span class="tag bad">{handler.errors} failed</span>}
              {handler.switched_off && <span class="tag bad">switched off</span>}
              <pre class="faint" title={handler.file}>
                {handler.file.split("/").slice(-2).join("/")}:{handler.line}
              </pre>
              <div class="share" style={{ width: `${(100 * handler.ms) / total}%` }} />
            </>
          ),
          "#Calls": (handler) => handler.calls,
          "#ms": (handler) => handler.ms.toFixed(1),
          "#Memory": (handler) => bytes(handler.allocated),
        }}
      />
    </>
  );
}

/** An error is recorded once, in whichever room raises it first. It outlasts a change of settings. */
function RoomErrors({ path, room }: TabProps) {
  const errors = usePoll<{ errors: ScriptError[] }>(`${path}/errors`).data?.errors;
  const all = usePoll<{ errors: ScriptError[] }>("errors").data?.errors;
  const recordingOf = ({ message }: ScriptError) => {
    const same = all?.filter((each) => each.message === message && each.recording) ?? [];
    return (same.find(({ version }) => version === room.version) ?? same[0])?.recording;
  };
  return <Errors errors={errors?.map((error) => ({ ...error, recording: recordingOf(error) }))} />;
}

const TABS = {
  Settings: ({ path, room }: TabProps) => (
    <Settings
      path={`${path}/settings`}
      settings={room.settings}
      folders={[room.mode, ...room.mods]}
    />
  ),
  Players: Seats,
  State,
  Profile,
  Errors: RoomErrors,
};

function Heading({ path, room }: TabProps) {
  const newestBot = room.seats.filter((seat) => seat.bot).at(-1);
  return (
    <header class="row">
      <div class="grow title">
        <h1 class="clip">
          <RoomName room={room} /> {room.paused && <span class="tag good">paused</span>}
        </h1>
        <p class="faint">
          {[room.mode, ...room.mods].join(" + ")} <Version of={room.version} /> · tick{" "}
          <span class="tick">{room.tick}</span> at {room.tick_rate} Hz · {clock(room.time)} ·{" "}
          {room.entities} entities · {bytes(room.memory)}
          {room.skipped > 0 && ` · ${room.skipped} ticks skipped`}
        </p>
      </div>
      <Action path={`${path}/${room.paused ? "resume" : "pause"}`}>
        {room.paused ? "Resume" : "Pause"}
      </Action>
      <Action repeats path={`${path}/step`}>
        Step
      </Action>
      <Action repeats path={`${path}/bots`}>
        Add a bot
      </Action>
      <Action path={`${path}/kick`} body={{ player: newestBot?.player }} disabled={!newestBot}>
        Remove a bot
      </Action>
      <a class="button" href={`./#room=${encodeURIComponent(room.room)}`} target="_blank">
        Play
      </a>
      <Action
        class="danger"
        method="DELETE"
        path={path}
        confirm="Close this room, and end its match?"
      >
        Close
      </Action>
    </header>
  );
}

export function RoomPage({ id }: { id: string }) {
  const path = `rooms/${encodeURIComponent(id)}`;
  const { data: room, error, code } = usePoll<RoomDetail>(path, 500);
  const [tab, setTab] = useState<keyof typeof TABS>("Settings");
  if (code === "no_such_room")
    return (
      <>
        <h1>
          <RoomName room={room ?? { room: id, name: "Room" }} />
        </h1>
        <p>
          This room {room ? "has closed" : "is not open"}, or has moved to another node.{" "}
          <a href="#/">See the open rooms</a>
        </p>
      </>
    );
  if (!room) return <p class="bad">{error}</p>;
  const Tab = TABS[tab];
  const counts: Partial<Record<string, number>> = {
    Players: room.seats.length,
    Errors: room.errors,
  };
  return (
    <>
      <Heading path={path} room={room} />
      {error && <p class="alert">{error}</p>}
      {room.stale && <pre class="alert">This room runs older code: {room.stale}</pre>}
      <NotLive refused={room.refused} differ={room.files_differ} />
      <SetAside notes={room.set_aside} />
      <div class="room">
        <div class="stack">
          <LiveView path={`${path}/view`} />
          <Prompt path={`${path}/eval`} placeholder="Lua in this room, such as  #room:entities()" />
          <Plots path={`${path}/series`} />
        </div>
        <section class="panel tabs">
          <div role="tablist">
            {(Object.keys(TABS) as (keyof typeof TABS)[]).map((name) => (
              <button role="tab" aria-selected={name === tab} onClick={() => setTab(name)}>
                {name}{" "}
                {!!counts[name] && (
                  <span class={name === "Errors" ? "tag bad" : "tag"}>{counts[name]}</span>
                )}
              </button>
            ))}
          </div>
          <div role="tabpanel" class="stack">
            <Tab path={path} room={room} />
          </div>
        </section>
      </div>
    </>
  );
}
