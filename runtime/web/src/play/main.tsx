// The play page. The link's fragment may hold `room`, an invitation; `token`, a studio's JWT, or
// `token_from`, a path on this site that gives fresh ones; and `link`, to keep a guest's progress.

import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Client } from "../client/client.js";
import type { Match } from "../client/match.js";
import type { ServerError } from "../client/messages.js";
import { Logo, recall, remember } from "../ui/parts.js";
import { fromLink, keepOnlyRoom, showLobby, showMatch } from "./address.js";
import { Game } from "./game.js";
import { Identity } from "./identity.js";
import { Lobby } from "./lobby.js";
import "./play.css";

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
  const [farewell, setFarewell] = useState<string>();
  /** The room in the link, until the player has answered. A seat elsewhere is kept meanwhile. */
  const invitation = useRef(fromLink("room"));

  const enter = ({ room, schema }: Match) => {
    if (client.match?.room !== room) return;
    invitation.current = undefined;
    document.title = `${schema.title ?? schema.mode} · Moontick`;
    remember("sessionStorage", "room", room);
    showMatch(room);
    refresh({});
  };

  useLayoutEffect(() => {
    // Back, Forward, or a link pasted into this tab.
    addEventListener("hashchange", () => {
      invitation.current = fromLink("room");
      if (invitation.current === undefined) client.leaveRoom();
      else if (client.match?.room === invitation.current) enter(client.match);
      refresh({});
    });
    client.on("status", () => refresh({}));
    client.on("welcome", ({ key }) => identity.saveKey(key));
    client.on("joined", (match) => {
      // A link that this tab wrote itself is no invitation, though the seat may have moved since.
      const ours = [undefined, match.room, recall("sessionStorage", "room")];
      if (ours.includes(invitation.current)) enter(match);
      else refresh({});
    });
    client.on("left", ({ reason, asked, travel }) => {
      document.title = "Moontick";
      if (invitation.current === undefined) {
        showLobby();
        setFarewell(asked || travel ? undefined : `You have left the room: ${reason}`);
      }
      refresh({});
    });
  }, [client, identity]);

  const { status, match, travel } = client;
  if (status === "closed") return <Closed reason={client.failure} identity={identity} />;
  if (invitation.current === undefined) {
    if (match) return <Game key={match.room} client={client} match={match} />;
    if (travel) return <Travelling title={travel.title} />;
  }
  return (
    <Lobby
      client={client}
      identity={identity}
      invitation={invitation.current}
      farewell={farewell}
      onEnter={enter}
    />
  );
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
if (token !== undefined) keepOnlyRoom();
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
