// The play page. The link's fragment may hold `room`, an invitation; `token`, a studio's JWT, or
// `token_from`, a path on this site that gives fresh ones; and `link`, to keep a guest's progress.

import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Client } from "../client/client.js";
import type { ServerError } from "../client/messages.js";
import { Logo, recall, remember } from "../ui/parts.js";
import { Game } from "./game.js";
import { Identity } from "./identity.js";
import { Lobby } from "./lobby.js";
import "./play.css";

function fromLink(name: string): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;
}

function showInLink(room: string | undefined): void {
  history.replaceState(
    null,
    "",
    room === undefined ? location.pathname : `#room=${encodeURIComponent(room)}`,
  );
}

function Closed({ reason, identity }: { reason: ServerError | undefined; identity: Identity }) {
  const replaced = reason?.code === "replaced";
  const asAnother = () => {
    identity.abandon();
    location.reload();
  };
  return (
    <div class="panel stack closed">
      <h1>
        <Logo />
      </h1>
      <p role="alert">
        {replaced
          ? "You are playing in another tab or window."
          : (reason?.message ?? "The connection has closed.")}
      </p>
      <button class="primary" onClick={() => location.reload()}>
        {replaced ? "Play here instead" : "Try again"}
      </button>
      {replaced && <button onClick={asAnother}>Be another player here</button>}
    </div>
  );
}

function Travelling({ title }: { title: string }) {
  return (
    <div class="panel stack closed">
      <h1>
        <Logo />
      </h1>
      <p role="status">Travelling to {title}…</p>
    </div>
  );
}

function App({ client, identity }: { client: Client; identity: Identity }) {
  const [, refresh] = useState({});
  const [invitation, setInvitation] = useState(fromLink("room"));
  const [farewell, setFarewell] = useState<string>();

  useLayoutEffect(() => {
    addEventListener("hashchange", () => {
      // A link pasted into a tab that is playing elsewhere.
      if (fromLink("room") !== client.match?.room) client.leaveRoom();
      setInvitation(fromLink("room"));
    });
    client.on("status", () => refresh({}));
    client.on("welcome", ({ key }) => identity.save(key, client.name));
    client.on("joined", ({ room, schema }) => {
      document.title = `${schema.title ?? schema.mode} · Moontick`;
      showInLink(room);
      setInvitation(undefined);
      refresh({});
    });
    client.on("left", ({ room, reason, asked, travel }) => {
      document.title = "Moontick";
      if (fromLink("room") === room) showInLink(undefined);
      setFarewell(asked || travel ? undefined : `You have left the room: ${reason}`);
      refresh({});
    });
  }, [client, identity]);

  if (client.status === "closed") return <Closed reason={client.failure} identity={identity} />;
  if (client.match) return <Game key={client.match.room} client={client} match={client.match} />;
  if (client.travel) return <Travelling title={client.travel.title} />;
  return <Lobby client={client} invitation={invitation} farewell={farewell} />;
}

/** What the link says, which the tab then keeps for a refresh. */
function keptFromLink(name: string, storedAs: string): string | undefined {
  const value = fromLink(name) ?? recall("sessionStorage", storedAs);
  if (value !== undefined) remember("sessionStorage", storedAs, value);
  return value;
}

async function fetchToken(path: string): Promise<string> {
  const response = await fetch(path, { mode: "same-origin", cache: "no-store" });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return (await response.text()).trim();
}

const tokenPath = keptFromLink("token_from", "jwt_from");
const token = tokenPath ? () => fetchToken(tokenPath) : keptFromLink("token", "jwt");
const link = fromLink("link") !== undefined;
if (token !== undefined) showInLink(fromLink("room"));
const identity = await Identity.take();
const address = new URL("ws", location.href.replace(/^http/, "ws")).href;
render(
  <App
    client={
      new Client(address, {
        name: identity.name,
        key: identity.key,
        token,
        link,
        adminToken: recall("sessionStorage", "token"),
        retrySeconds: Infinity,
      })
    }
    identity={identity}
  />,
  document.body,
);
