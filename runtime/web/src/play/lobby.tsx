// The page between matches: a name, the modes, and the rooms of the chosen one.

import { useEffect, useState } from "preact/hooks";
import type { Client } from "../client/client.js";
import type { Lobby as Listing, RoomListing } from "../client/messages.js";
import type { Schema } from "../client/schema.js";
import { modeLook, table, word } from "../hints/looks.js";
import { colorOfWord } from "../hints/palette.js";
import { counted, Logo, messageOf, recall, remember, submitted } from "../ui/parts.js";
import { CUSTOM_ROOM, joinData, JoinFields, NewRoom } from "./forms.js";
import { Leaderboards } from "./scores.js";

interface Props {
  client: Client;
  /** The room in the link that brought the player here. */
  invitation: string | undefined;
  /** Why the last match ended. */
  farewell: string | undefined;
}

const LIST_MILLISECONDS = 2000;
const LISTED_ROOMS = 50;
const NAME_LENGTH = 24;

const titleOf = (schema: Schema) => schema.title ?? schema.mode;
const accentOf = (schema: Schema) => ({
  "--accent": colorOfWord(word(modeLook(schema).color) ?? `a ${schema.mode}`),
});

function useListing(client: Client): Listing | undefined {
  const [listing, setListing] = useState<Listing>();
  useEffect(() => {
    // While the server is away the last list stays, under a line that says so.
    const refresh = () =>
      void (
        client.status === "online" &&
        !document.hidden &&
        client.listRooms().then(setListing, () => undefined)
      );
    const life = new AbortController();
    const timer = setInterval(refresh, LIST_MILLISECONDS);
    client.on("status", refresh, life.signal);
    refresh();
    return () => {
      clearInterval(timer);
      life.abort();
    };
  }, [client]);
  return listing;
}

function recallChoices(mode: string): Record<string, unknown> {
  try {
    return table(JSON.parse(recall("localStorage", `choices.${mode}`) ?? "{}"));
  } catch {
    return {};
  }
}

function ModeTile({
  schema,
  rooms,
  chosen,
  onClick,
}: {
  schema: Schema;
  rooms: RoomListing[];
  chosen: boolean;
  onClick: () => void;
}) {
  const look = modeLook(schema);
  const playing = rooms.reduce((sum, room) => sum + room.players + (room.bots ?? 0), 0);
  return (
    <button class="mode" style={accentOf(schema)} aria-pressed={chosen} onClick={onClick}>
      <span class="icon">{word(look.icon) ?? titleOf(schema).charAt(0).toUpperCase()}</span>
      <span class="grow">
        <strong>{titleOf(schema)}</strong>
        <small>{word(look.about)}</small>
      </span>
      {playing > 0 && <span class="tag">{playing} playing</span>}
    </button>
  );
}

function RoomRow({
  room,
  invited,
  onJoin,
}: {
  room: RoomListing;
  invited: boolean;
  onJoin: (password?: string) => void;
}) {
  const [password, setPassword] = useState("");
  const full = room.players >= room.max_players;
  return (
    <form
      class="row listing"
      data-invited={invited}
      onSubmit={submitted(() => onJoin(password || undefined))}
    >
      <span class="grow clip">
        <bdi>{room.name || room.room}</bdi>{" "}
        {room.custom && (
          <span class="tag" title={CUSTOM_ROOM}>
            custom: not saved
          </span>
        )}
        {room.mods?.map((mod) => (
          <span class="tag">{mod}</span>
        ))}
      </span>
      <span class="faint">
        {room.players} of {room.max_players}
        {room.bots ? `, ${counted(room.bots, "bot")}` : ""}
      </span>
      {room.locked && (
        <input
          type="password"
          required
          aria-label="Room password"
          placeholder="Password"
          value={password}
          onInput={(event) => setPassword(event.currentTarget.value)}
        />
      )}
      <button class={invited ? "primary" : undefined} disabled={full}>
        {full ? "Full" : "Join"}
      </button>
    </form>
  );
}

interface DetailProps extends Pick<Props, "client" | "invitation"> {
  schema: Schema;
  listing: Listing;
  attempt: (join: () => Promise<unknown>) => void;
}

function ModeDetail({ client, invitation, schema, listing, attempt }: DetailProps) {
  const { mode } = schema;
  const [choices, setChoices] = useState(() => recallChoices(mode));
  const [making, setMaking] = useState(false);
  const data = joinData(schema, choices);
  const rooms = listing.rooms.filter((room) => room.mode === mode);
  const invited = rooms.find((room) => room.room === invitation);
  const row = (room: RoomListing) => (
    <RoomRow
      key={room.room}
      room={room}
      invited={room === invited}
      onJoin={(password) => attempt(() => client.joinRoom({ room: room.room, password, data }))}
    />
  );
  const choose = (values: typeof choices) => {
    setChoices(values);
    remember("localStorage", `choices.${mode}`, JSON.stringify(values));
  };
  return (
    <section class="panel stack detail" style={accentOf(schema)}>
      <header>
        <h2>{titleOf(schema)}</h2>
        <p class="faint">
          {word(modeLook(schema).about)}{" "}
          {schema.max_players !== undefined && `Up to ${counted(schema.max_players, "player")}.`}
        </p>
      </header>
      <JoinFields schema={schema} values={data} onChange={choose} />
      {invited && (
        <>
          <h3>You are invited to</h3>
          {row(invited)}
        </>
      )}
      <div class="row">
        <button
          class={invited || making ? "play" : "play primary"}
          onClick={() => attempt(() => client.joinRoom({ mode, data }))}
        >
          Play
        </button>
        <button class="make" aria-expanded={making} onClick={() => setMaking(!making)}>
          Make a room…
        </button>
      </div>
      {making && (
        <NewRoom
          schema={schema}
          mods={listing.mods}
          onCreate={(options) => attempt(() => client.createRoom({ ...options, mode, data }))}
        />
      )}
      {rooms.some((room) => room !== invited) && <h3>Rooms</h3>}
      {rooms
        .filter((room) => room !== invited)
        .slice(0, LISTED_ROOMS)
        .map(row)}
      <Leaderboards client={client} schema={schema} />
    </section>
  );
}

export function Lobby({ client, invitation, farewell }: Props) {
  const listing = useListing(client);
  const [name, setName] = useState(client.name);
  const [picked, setPicked] = useState<string>();
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState(farewell);

  const invited = listing?.rooms.find((room) => room.room === invitation);
  const wanted = picked ?? invited?.mode ?? recall("localStorage", "mode");
  const schema = listing?.catalog.find((each) => each.mode === wanted) ?? listing?.catalog[0];
  const gone = listing && invitation && !invited ? "The room in this link has closed." : undefined;
  const alert =
    client.status === "reconnecting"
      ? "The server doesn't answer. Still trying…"
      : (failure ?? gone);

  const attempt = (join: () => Promise<unknown>) => {
    setBusy(true);
    remember("localStorage", "mode", schema?.mode ?? "");
    client.rename(name.trim() || client.name);
    join()
      .catch((error: unknown) => setFailure(messageOf(error)))
      .finally(() => setBusy(false));
  };

  return (
    <fieldset class="lobby" disabled={busy}>
      <header class="row">
        <h1 class="grow">
          <Logo />
        </h1>
        <label class="row">
          <h3>Your name</h3>
          <input
            maxLength={NAME_LENGTH}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </label>
      </header>
      {alert && (
        <p role="alert" class="problem">
          {alert}
        </p>
      )}
      {listing && !schema && (
        <p class="faint">This server has no modes that load. Its log says why.</p>
      )}
      {listing && schema && (
        <div class="columns">
          <div class="stack modes">
            {listing.catalog.map((each) => (
              <ModeTile
                key={each.mode}
                schema={each}
                rooms={listing.rooms.filter((room) => room.mode === each.mode)}
                chosen={each === schema}
                onClick={() => setPicked(each.mode)}
              />
            ))}
          </div>
          <ModeDetail
            key={schema.mode}
            client={client}
            invitation={invitation}
            schema={schema}
            listing={listing}
            attempt={attempt}
          />
        </div>
      )}
    </fieldset>
  );
}
