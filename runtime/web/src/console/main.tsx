// The console's frame: its list of pages and rooms, and its messages.

import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Logo } from "../ui/parts.js";
import { Api, ApiContext, usePoll, type Room, type ServerInfo, type Tone } from "./api.js";
import "./console.css";
import { LeaderboardsPage } from "./leaderboards.js";
import { ModesPage } from "./modes.js";
import { NodesPage } from "./nodes.js";
import { ErrorsPage, OverviewPage } from "./overview.js";
import { PlayersPage } from "./players.js";
import { RoomPage } from "./room.js";
import { SignIn, useSession } from "./session.js";
import { StoragePage } from "./storage.js";
import { ignoreSecondClick, roomLink, RoomName } from "./widgets.js";

const PAGES = new Map([
  ["#/modes", { title: "Modes", Page: ModesPage }],
  ["#/players", { title: "Players", Page: PlayersPage }],
  ["#/nodes", { title: "Nodes", Page: NodesPage }],
  ["#/leaderboards", { title: "Leaderboards", Page: LeaderboardsPage }],
  ["#/storage", { title: "Storage", Page: StoragePage }],
  ["#/errors", { title: "Errors", Page: ErrorsPage }],
]);
const LISTED_ROOMS = 40;
const MESSAGE_MILLISECONDS = 6000;

function Console({ hash, onSignOut }: { hash: string; onSignOut: () => void }) {
  const { data: server, error } = usePoll<ServerInfo>("server");
  const rooms = usePoll<{ rooms: Room[] }>("rooms").data?.rooms;
  const room = /^#\/rooms\/([\w-]+)$/.exec(hash)?.[1];
  const Page = PAGES.get(hash)?.Page;
  const current = (link: string) => (link === (room || Page ? hash : "#/") ? "page" : undefined);
  return (
    <div class="console">
      <nav>
        <h2>
          <Logo />
        </h2>
        <a href="#/" aria-current={current("#/")}>
          Overview
        </a>
        {Array.from(PAGES, ([link, { title }]) => (
          <a href={link} aria-current={current(link)}>
            {title}
          </a>
        ))}
        <h3>Rooms</h3>
        {rooms?.slice(0, LISTED_ROOMS).map((each) => (
          <a key={each.room} href={roomLink(each.room)} aria-current={current(roomLink(each.room))}>
            <RoomName room={each} />
            <span class={each.errors > 0 || each.stale || each.refused ? "tag bad" : "tag"}>
              {each.players + each.bots}
            </span>
          </a>
        ))}
        <small class="faint">
          {server && `Version ${server.version}${server.watch ? ", watching files" : ""}`}
        </small>
        <button class="small" onClick={onSignOut}>
          Sign out
        </button>
      </nav>
      <main class={error ? "stack unanswered" : "stack"}>
        {(error ?? server?.problem) && <p class="alert">{error ?? server?.problem}</p>}
        {room ? (
          <RoomPage key={room} id={room} />
        ) : Page ? (
          <Page />
        ) : (
          <OverviewPage server={server} rooms={rooms} />
        )}
      </main>
    </div>
  );
}

function App() {
  const session = useSession();
  const { token } = session;
  const [hash, setHash] = useState(location.hash);
  const [message, setMessage] = useState<{ text: string; tone: Tone }>();
  const api = useMemo(
    () => new Api(token, session.refuse, (text, tone = "good") => setMessage({ text, tone })),
    [token],
  );
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  useEffect(() => {
    const timer = setTimeout(setMessage, MESSAGE_MILLISECONDS, undefined);
    return () => clearTimeout(timer);
  }, [message]);

  if (token === "" || session.refused) return <SignIn session={session} />;
  return (
    <ApiContext.Provider value={api}>
      <Console hash={hash} onSignOut={session.signOut} />
      {message && (
        <pre role="status" class={`message ${message.tone}`}>
          {message.text}
        </pre>
      )}
    </ApiContext.Provider>
  );
}

addEventListener("click", ignoreSecondClick, { capture: true });
render(<App />, document.body);
