import { useState } from "preact/hooks";
import { bytes, submitted } from "../ui/parts.js";
import { useApi, usePoll } from "./api.js";
import { Action, date, roomLink, Table } from "./widgets.js";

interface Connected {
  player: number;
  name: string;
  room: string | null;
  address: string;
  transport: string;
  round_trip_ms: number | null;
  backlog: number;
}

interface Ban {
  target: string;
  name: string | null;
  since: number | null;
  reason: string | null;
  until: number | null;
}

const TERMS = {
  "for ever": undefined,
  "for an hour": 3600,
  "for a day": 86400,
  "for a week": 7 * 86400,
};

export function BanButton({ player, name }: { player: number; name: string }) {
  return (
    <Action
      class="small danger"
      path="bans"
      body={{ player, name }}
      confirm={`Ban ${name} until the ban is lifted?`}
    >
      Ban
    </Action>
  );
}

function BanForm() {
  const api = useApi();
  const [target, setTarget] = useState("");
  const [reason, setReason] = useState("");
  const [term, setTerm] = useState<keyof typeof TERMS>("for ever");
  const ban = async () => {
    const who = /^\d+$/.test(target) ? { player: Number(target) } : { address: target };
    const body = { ...who, reason: reason || undefined, seconds: TERMS[term] };
    if (!(await api.actOnce("POST", "bans", body))) return;
    setTarget("");
    setReason("");
    setTerm("for ever");
  };
  return (
    <form class="row" onSubmit={submitted(ban)}>
      <input
        required
        placeholder="Player id or address"
        value={target}
        onInput={(event) => setTarget(event.currentTarget.value.trim())}
      />
      <input
        class="grow"
        placeholder="Reason"
        value={reason}
        onInput={(event) => setReason(event.currentTarget.value)}
      />
      <select
        aria-label="How long"
        value={term}
        onChange={(event) => setTerm(event.currentTarget.value as keyof typeof TERMS)}
      >
        {Object.keys(TERMS).map((name) => (
          <option>{name}</option>
        ))}
      </select>
      <button class="danger">Ban</button>
    </form>
  );
}

export function PlayersPage() {
  const players = usePoll<{ players: Connected[] }>("players", 2000).data?.players;
  const bans = usePoll<{ bans: Ban[] }>("bans", 5000).data?.bans;
  return (
    <>
      <h1>Players</h1>
      <section class="panel">
        <Table
          rows={players}
          identity={(each) => each.player}
          empty="Nobody is connected."
          columns={{
            Name: (each) => <bdi>{each.name}</bdi>,
            Id: (each) => each.player,
            Room: (each) => each.room && <a href={roomLink(each.room)}>{each.room}</a>,
            From: (each) => `${each.address} by ${each.transport}`,
            "#Round trip": (each) =>
              each.round_trip_ms !== null && `${Math.round(each.round_trip_ms)} ms`,
            "#Backlog": (each) => bytes(each.backlog),
            "#": (each) => (
              <>
                <BanButton player={each.player} name={each.name} />{" "}
                <Action class="small" path={`players/${each.player}/kick`}>
                  Kick
                </Action>
              </>
            ),
          }}
        />
      </section>
      <section class="panel stack">
        <h2>Bans</h2>
        <Table
          rows={bans}
          identity={(ban) => ban.target}
          empty="Nobody is banned."
          columns={{
            Who: (ban) => (
              <span>
                <bdi>{ban.name}</bdi>{" "}
                <span class={ban.name ? "faint" : undefined}>{ban.target.replace(":", " ")}</span>
              </span>
            ),
            Reason: (ban) => ban.reason,
            Since: (ban) => ban.since !== null && date(ban.since),
            Until: (ban) => (ban.until === null ? "for ever" : date(ban.until)),
            "#": (ban) => (
              <Action class="small" method="DELETE" path={`bans/${encodeURIComponent(ban.target)}`}>
                Lift
              </Action>
            ),
          }}
        />
        <BanForm />
      </section>
    </>
  );
}
