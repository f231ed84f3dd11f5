// Signing in. The token arrives in the link's fragment, which no request carries, and moves to this
// tab's session storage, which no other site can read or ride on.

import { useLayoutEffect, useState } from "preact/hooks";
import { Logo, recall, remember, submitted } from "../ui/parts.js";
import { forgetPrompts } from "./prompt.js";

export interface Session {
  token: string;
  refused: boolean;
  signIn: (token: string) => void;
  /** For when the server refuses this token. */
  refuse: () => void;
  signOut: () => void;
}

/** Takes it out of the address, which then leads to `place`. */
function tokenInLink(place: string): string | undefined {
  // Not URLSearchParams as it comes: a token may have a plus in it.
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given === null) return undefined;
  history.replaceState(null, "", place || "#/");
  remember("sessionStorage", "token", given);
  return given;
}

export function useSession(): Session {
  const [token, setToken] = useState(
    () => tokenInLink("") ?? recall("sessionStorage", "token") ?? "",
  );
  const [refused, setRefused] = useState<string>();
  const signIn = (given: string) => {
    remember("sessionStorage", "token", given);
    setToken(given);
    setRefused(undefined);
  };
  useLayoutEffect(() => {
    const onLink = ({ oldURL }: HashChangeEvent) => {
      const given = tokenInLink(new URL(oldURL).hash);
      if (given !== undefined) signIn(given);
    };
    // Ahead of whatever else reads the address.
    addEventListener("hashchange", onLink, { capture: true });
  }, []);
  return {
    token,
    // No header can carry a control character.
    refused: token === refused || /\p{Cc}/u.test(token),
    signIn,
    refuse: () => setRefused(token),
    signOut: () => {
      forgetPrompts();
      signIn("");
    },
  };
}

export function SignIn({ session: { refused, signIn } }: { session: Session }) {
  const [token, setToken] = useState("");
  return (
    <form class="panel stack sign-in" onSubmit={submitted(() => signIn(token.trim()))}>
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
