import { useState } from "preact/hooks";
import { bytes, counted, submitted } from "../ui/parts.js";
import { useApi, usePoll, type Mode, type Room, type ScriptError, type ServerInfo } from "./api.js";
import { Plots } from "./plots.js";
import { Errors, roomLink, RoomName, Stat, Table, Version } from "./widgets.js";

function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return minutes > 0 ? `${minutes} min` : `${Math.floor(seconds)} s`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : `${Math.floor(minutes / 1440)} days`;
}

function NewRoom() {
  const api = useApi();
  const modes =
    usePoll<{ modes: Mode[] }>("modes", 5000).data?.modes.filter(
      (each) => !each.mod && each.version,
    ) ?? [];
  const [chosen, setChosen] = useState<string>();
  const [bots, setBots] = useState(2);
  const mode = chosen ?? modes[0]?.mode;
  const open = async () => {
    const room = await api.actOnce<Room>("POST", "rooms", { mode, bots });
    if (room) location.hash = roomLink(room.room);
  };
  return (
    <form class="row" onSubmit={submitted(open)}>
      <select
        aria-label="Mode"
        value={mode}
        onChange={(event) => setChosen(event.currentTarget.value)}
      >
        {modes.map((each) => (
          <option>{each.mode}</option>
        ))}
      </select>
      <label>
        with{" "}
        <input
          type="number"
          class="short"
          min={0}
          value={bots}
          onInput={(event) => setBots(event.currentTarget.valueAsNumber || 0)}
        />{" "}
        bots
      </label>
      <button class="primary">Open a room</button>
    </form>
  );
}

export function OverviewPage({
  server,
  rooms,
}: {
  server: ServerInfo | undefined;
  rooms: Room[] | undefined;
}) {
  return (
    <>
      <h1>Overview</h1>
      {server && (
        <section class="panel stats">
          <Stat label="Rooms">{server.rooms}</Stat>
          <Stat label="Players">{server.players}</Stat>
          <Stat label="Connections">{server.connections}</Stat>
          <Stat label={`Load, ${counted(server.threads, "worker")}`}>
            {Math.round(server.load * 100)}%
          </Stat>
          <Stat label="Memory">{bytes(server.memory)}</Stat>
          <Stat label="Up">{duration(server.uptime)}</Stat>
        </section>
      )}
      <Plots path="series" />
      <section class="panel stack">
        <div class="row">
          <h2 class="grow">Rooms</h2>
          <NewRoom />
        </div>
        <Table
          rows={rooms}
          identity={(room) => room.room}
          empty="No room is open."
          columns={{
            Room: (room) => (
              <a href={roomLink(room.room)}>
                <RoomName room={room} />
              </a>
            ),
            Mode: (room) => [room.mode, ...room.mods].join(" + "),
            Version: (room) => <Version of={room.version} />,
            "": (room) => (
              <span class="row">
                {room.paused && <span class="tag good">paused</span>}
                {room.locked && <span class="tag">password</span>}
                {room.stale && <span class="tag bad">older code</span>}
                {room.refused && <span class="tag bad">edit refused</span>}
                {room.errors > 0 && <span class="tag bad">errors</span>}
              </span>
            ),
            "#People": (room) => `${room.players} of ${room.max_players}`,
            "#Bots": (room) => room.bots,
            "#Entities": (room) => room.entities,
            "#Tick": (room) => `${room.tick_ms.toFixed(2)} ms`,
            "#Memory": (room) => bytes(room.memory),
          }}
        />
      </section>
    </>
  );
}

export function ErrorsPage() {
  const errors = usePoll<{ errors: ScriptError[] }>("errors").data?.errors;
  return (
    <>
      <h1>Script errors</h1>
      <section class="panel stack">
        <Errors errors={errors} />
      </section>
    </>
  );
}
