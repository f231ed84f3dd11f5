// The play page. The link's fragment may hold `room`, an invitation, and `token`, a studio's JWT.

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
    client.on("left", ({ room, reason, asked }) => {
      document.title = "Moontick";
      if (fromLink("room") === room) showInLink(undefined);
      setFarewell(asked ? undefined : `You have left the room: ${reason}`);
      refresh({});
    });
  }, [client, identity]);

  if (client.status === "closed") return <Closed reason={client.failure} identity={identity} />;
  if (client.match) return <Game key={client.match.room} client={client} match={client.match} />;
  return <Lobby client={client} invitation={invitation} farewell={farewell} />;
}

const token = fromLink("token") ?? recall("sessionStorage", "jwt");
if (token !== undefined) {
  remember("sessionStorage", "jwt", token);
  showInLink(fromLink("room"));
}
const identity = await Identity.take();
const address = new URL("ws", location.href.replace(/^http/, "ws")).href;
render(
  <App
    client={
      new Client(address, { name: identity.name, key: identity.key, token, retrySeconds: Infinity })
    }
    identity={identity}
  />,
  document.body,
);
