// The console's frame: its list of pages and rooms, and its messages.

import { render } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Logo } from "../ui/parts.js";
import {
  Api,
  ApiContext,
  ServerContext,
  usePoll,
  type Room,
  type ServerInfo,
  type Tone,
} from "./api.js";
import "./console.css";
import { VersionsPage } from "./difference.js";
import { FilesPage } from "./files.js";
import { LeaderboardsPage } from "./leaderboards.js";
import { ModesPage } from "./modes.js";
import { NodesPage } from "./nodes.js";
import { ErrorsPage, OverviewPage } from "./overview.js";
import { PlayersPage } from "./players.js";
import { ReplayPage } from "./replay.js";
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
/** Pages about one thing, whose name follows in the address. */
const NAMED_PAGES = new Map([
  ["#/rooms", (name: string) => <RoomPage key={name} id={name} />],
  ["#/files", (name: string) => <FilesPage name={name} />],
  ["#/versions", (name: string) => <VersionsPage key={name} name={name} />],
  ["#/replays", (name: string) => <ReplayPage key={name} name={name} />],
]);
const LISTED_ROOMS = 40;
const MESSAGE_MILLISECONDS = 6000;

/** The page's link, and the name that follows it. */
function placeOf(hash: string): [string, string] {
  const [, page = "", name = ""] = /^(#\/\w+)\/?(.*)/.exec(hash) ?? [];
  if (!PAGES.has(page) && !NAMED_PAGES.has(page)) return ["#/", ""];
  try {
    return [page, decodeURIComponent(name)];
  } catch {
    return [page, name];
  }
}

function Console({ hash, onSignOut }: { hash: string; onSignOut: () => void }) {
  const { data: server, error } = usePoll<ServerInfo>("server");
  const rooms = usePoll<{ rooms: Room[] }>("rooms").data?.rooms;
  const [page, name] = placeOf(hash);
  const Page = PAGES.get(page)?.Page;
  const current = (link: string) => (link === page || link === hash ? "page" : undefined);
  const problem = error ?? server?.problem;
  const alert = problem && <p class="alert">{problem}</p>;
  if (server?.recording)
    return (
      <main class="stack alone">
        {alert}
        <ReplayPage name="given" given={server.recording} />
      </main>
    );
  return (
    <div class="console">
      <nav>
        <h2>
          <Logo />
        </h2>
        <a href="#/" aria-current={current("#/")}>
          Overview
        </a>
        {server?.edit && (
          <a href="#/files" aria-current={current("#/files")}>
            Files
          </a>
        )}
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
        {alert}
        <ServerContext.Provider value={server}>
          {NAMED_PAGES.get(page)?.(name) ??
            (Page ? <Page /> : <OverviewPage server={server} rooms={rooms} />)}
        </ServerContext.Provider>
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
  // A plain effect waits for a frame, and would miss a change before it.
  useLayoutEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  // It may cover the line that is being typed.
  useEffect(() => addEventListener("beforeinput", () => setMessage(undefined)), []);
  useEffect(() => {
    // A newer one may have come since, whose effect has yet to run.
    const expire = () => setMessage((shown) => (shown === message ? undefined : shown));
    const timer = setTimeout(expire, MESSAGE_MILLISECONDS);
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
