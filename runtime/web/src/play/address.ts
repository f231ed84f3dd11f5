// The address bar. Its fragment names the room, and a match has an entry of its own in the history,
// so that Back leads to the lobby.

/** What this page made an entry for. One that is `spent` serves the next match. */
type Entry = "match" | "spent" | null;

const entry = () => history.state as Entry;
const linkTo = (room: string | undefined) =>
  room === undefined ? location.pathname : `#room=${encodeURIComponent(room)}`;

export function fromLink(name: string): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;
}

/** A link may be passed on, and its token must not be. */
export function keepOnlyRoom(): void {
  history.replaceState(entry(), "", linkTo(fromLink("room")));
}

export function showMatch(room: string): void {
  if (entry() === null) {
    history.replaceState(null, "", linkTo(undefined));
    history.pushState("match", "", linkTo(room));
  } else {
    history.replaceState("match", "", linkTo(room));
  }
}

export function showLobby(): void {
  history.replaceState(entry() && "spent", "", linkTo(undefined));
}
