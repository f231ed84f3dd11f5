// The console. Its token arrives in the link's fragment, which no request carries, and moves to
// this tab's session storage, which no other site can read or ride on.

import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Logo, recall, remember, submitted } from "../ui/parts.js";
import { Api, ApiContext, usePoll, type Room, type ServerInfo } from "./api.js";
import "./console.css";
import { LeaderboardsPage } from "./leaderboards.js";
import { ModesPage } from "./modes.js";
import { NodesPage } from "./nodes.js";
import { ErrorsPage, OverviewPage } from "./overview.js";
import { PlayersPage } from "./players.js";
import { RoomPage } from "./room.js";
import { roomLink } from "./widgets.js";

const PAGES = new Map([
  ["#/modes", { title: "Modes", Page: ModesPage }],
  ["#/players", { title: "Players", Page: PlayersPage }],
  ["#/nodes", { title: "Nodes", Page: NodesPage }],
  ["#/leaderboards", { title: "Leaderboards", Page: LeaderboardsPage }],
  ["#/errors", { title: "Errors", Page: ErrorsPage }],
]);
const LISTED_ROOMS = 40;
const MESSAGE_MILLISECONDS = 6000;

function takeToken(): string {
  // Not URLSearchParams as it comes: a token may have a plus in it.
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given === null) return recall("sessionStorage", "token") ?? "";
  history.replaceState(null, "", "#/");
  remember("sessionStorage", "token", given);
  return given;
}

function SignIn({ refused }: { refused: boolean }) {
  const [token, setToken] = useState("");
  return (
    <form
      class="panel stack sign-in"
      onSubmit={submitted(() => (location.hash = `token=${encodeURIComponent(token.trim())}`))}
    >
      <h1>
        <Logo>console</Logo>
      </h1>
      <p class={refused ? "bad" : "faint"}>
        {refused && "The server refused that token. "}
        Open the link that the server printed when it started, or enter its admin token.
      </p>
      <input
        type="password"
        aria-label="Admin token"
        required
        onInput={(event) => setToken(event.currentTarget.value)}
      />
      <button class="primary">Open the console</button>
    </form>
  );
}

function Console({ hash }: { hash: string }) {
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
            <span class="grow clip">{each.name || each.room}</span>
            <span class={each.errors > 0 || each.stale ? "tag bad" : "tag"}>
              {each.players + each.bots}
            </span>
          </a>
        ))}
        <small class="faint">
          {server && `Version ${server.version}${server.watch ? ", watching files" : ""}`}
        </small>
      </nav>
      <main class="stack">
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
  const [token, setToken] = useState(takeToken);
  const [refused, setRefused] = useState<string>();
  const [hash, setHash] = useState(location.hash);
  const [message, setMessage] = useState<{ text: string; bad?: boolean }>();
  const api = useMemo(
    () =>
      new Api(
        token,
        () => setRefused(token),
        (text, bad) => setMessage({ text, bad }),
      ),
    [token],
  );
  useEffect(() => {
    addEventListener("hashchange", () => {
      if (location.hash.startsWith("#token=")) {
        setToken(takeToken());
        setRefused(undefined);
      }
      setHash(location.hash);
    });
  }, []);
  useEffect(() => {
    const timer = setTimeout(setMessage, MESSAGE_MILLISECONDS, undefined);
    return () => clearTimeout(timer);
  }, [message]);

  if (token === "" || token === refused) return <SignIn refused={token !== ""} />;
  return (
    <ApiContext.Provider value={api}>
      <Console hash={hash} />
      {message && (
        <pre role="status" class={message.bad ? "message bad" : "message"}>
          {message.text}
        </pre>
      )}
    </ApiContext.Provider>
  );
}

render(<App />, document.body);
