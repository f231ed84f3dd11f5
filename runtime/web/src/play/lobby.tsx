// The page between matches: a name, the modes, and the rooms of the chosen one.

import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Client } from "../client/client.js";
import type { Match } from "../client/match.js";
import type { Lobby as Listing, RoomListing } from "../client/messages.js";
import type { Schema } from "../client/schema.js";
import { modeLook, table, word } from "../hints/looks.js";
import { colorOfWord } from "../hints/palette.js";
import { animate, counted, Logo, messageOf, recall, remember, submitted } from "../ui/parts.js";
import { focused, navigate } from "./focus.js";
import { CUSTOM_ROOM, joinData, JoinFields, NewRoom } from "./forms.js";
import { pollGamepads } from "./gamepad.js";
import type { Identity } from "./identity.js";
import { Leaderboards } from "./scores.js";

interface Props {
  client: Client;
  identity: Identity;
  /** The room in the link that brought the player here. */
  invitation: string | undefined;
  /** Why the last match ended. */
  farewell: string | undefined;
  onEnter: (match: Match) => void;
}

/** Shown beside what was pressed: "play", "make", or a room's row. */
interface Failure {
  at: string;
  text: string;
}

const LIST_MILLISECONDS = 2000;
const LISTED_ROOMS = 50;
const NAME_LENGTH = 24;
const GONE = "The room in this link has closed, or is private.";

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

function Refusal({ failure }: { failure: Failure }) {
  const line = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => line.current?.scrollIntoView({ block: "nearest" }), [failure]);
  return (
    <p ref={line} role="alert" class="problem">
      {failure.text}
    </p>
  );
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
  const tile = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const strip = tile.current?.parentElement;
    if (!chosen || !tile.current) return;
    tile.current.scrollIntoView({ block: "nearest" });
    strip?.scrollTo({ left: tile.current.offsetLeft - strip.clientWidth / 3 });
  }, [chosen]);
  return (
    <button
      ref={tile}
      class="mode"
      style={accentOf(schema)}
      aria-pressed={chosen}
      onClick={onClick}
    >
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
  failure: Failure | undefined;
  attempt: (at: string, join: () => Promise<Match>) => void;
}

function ModeDetail({ client, invitation, schema, listing, failure, attempt }: DetailProps) {
  const { mode } = schema;
  const [choices, setChoices] = useState(() => recallChoices(mode));
  const [making, setMaking] = useState(false);
  const data = joinData(schema, choices);
  const rooms = listing.rooms.filter((room) => room.mode === mode);
  const invited = rooms.find((room) => room.room === invitation);
  const refusal = (at: string) => failure?.at === at && <Refusal failure={failure} />;
  const row = (listed: RoomListing) => {
    const { room } = listed;
    return (
      <Fragment key={room}>
        <RoomRow
          room={listed}
          invited={listed === invited}
          onJoin={(password) => attempt(room, () => client.joinRoom({ room, password, data }))}
        />
        {refusal(room)}
      </Fragment>
    );
  };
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
      {invited && (
        <>
          <h3>You are invited to</h3>
          {row(invited)}
        </>
      )}
      <div class="row">
        <button
          class={invited || making ? "play" : "play primary"}
          onClick={() => attempt("play", () => client.joinRoom({ mode, data }))}
        >
          Play
        </button>
        <button class="make" aria-expanded={making} onClick={() => setMaking(!making)}>
          Make a room…
        </button>
      </div>
      {refusal("play")}
      <JoinFields schema={schema} values={data} onChange={choose} />
      {making && (
        <NewRoom
          schema={schema}
          mods={listing.mods}
          onCreate={(options) =>
            attempt("make", () => client.createRoom({ ...options, mode, data }))
          }
        />
      )}
      {refusal("make")}
      {rooms.some((room) => room !== invited) && <h3>Rooms</h3>}
      {rooms
        .filter((room) => room !== invited)
        .slice(0, LISTED_ROOMS)
        .map(row)}
      <Leaderboards client={client} schema={schema} />
    </section>
  );
}

export function Lobby({ client, identity, invitation, farewell, onEnter }: Props) {
  const listing = useListing(client);
  const [name, setName] = useState(identity.name);
  const [picked, setPicked] = useState<string>();
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => animate(() => pollGamepads().pressed.forEach(navigate)), []);
  // A link pasted into this tab counts for more than the mode that was being looked at.
  useLayoutEffect(() => setPicked(undefined), [invitation]);
  // Disabling a control takes the focus from it, and a wrong password has to be typed again.
  const pressed = useRef<HTMLElement>();
  useLayoutEffect(() => {
    if (!busy) pressed.current?.focus({ preventScroll: true });
  }, [busy]);

  const invited = listing?.rooms.find((room) => room.room === invitation);
  const wanted = picked ?? invited?.mode ?? recall("localStorage", "mode");
  const schema = listing?.catalog.find((each) => each.mode === wanted) ?? listing?.catalog[0];
  const gone = listing && invitation && !invited ? GONE : undefined;
  const places = ["play", "make", ...(listing?.rooms.map(({ room }) => room) ?? [])];
  const unplaced = failure && !(schema && places.includes(failure.at)) ? failure.text : undefined;
  const alert =
    client.status === "reconnecting"
      ? "The server doesn't answer. Still trying…"
      : (unplaced ?? gone ?? farewell);
  const { match } = client;

  const attempt = (at: string, join: () => Promise<Match>) => {
    pressed.current = focused();
    setBusy(true);
    setFailure(undefined);
    remember("localStorage", "mode", schema?.mode ?? "");
    client.rename(name.trim() || client.name);
    join()
      .then(onEnter, (error: unknown) => setFailure({ at, text: messageOf(error) }))
      .finally(() => setBusy(false));
  };
  const rename = (typed: string) => {
    setName(typed);
    if (typed.trim()) identity.name = typed.trim();
  };
  const pick = (mode: string) => {
    setPicked(mode);
    setFailure(undefined);
  };

  return (
    <fieldset class="lobby" disabled={busy}>
      <header class="row">
        <h1>
          <Logo />
        </h1>
        <label class="row">
          <h3>Your name</h3>
          <input
            maxLength={NAME_LENGTH}
            value={name}
            onInput={(event) => rename(event.currentTarget.value)}
          />
        </label>
      </header>
      {alert && (
        <p role="alert" class="problem">
          {alert}
        </p>
      )}
      {match && (
        <p class="row listing">
          <span class="grow">
            You have a seat in {titleOf(match.schema)}. Joining another room gives it up.
          </span>
          <button onClick={() => onEnter(match)}>Go back to it</button>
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
                onClick={() => pick(each.mode)}
              />
            ))}
          </div>
          <ModeDetail
            key={schema.mode}
            client={client}
            invitation={invitation}
            schema={schema}
            listing={listing}
            failure={failure}
            attempt={attempt}
          />
        </div>
      )}
    </fieldset>
  );
}
