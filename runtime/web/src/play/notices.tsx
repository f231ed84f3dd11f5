// What the page has to tell the player, apart from the game's own banners.

import { Loading } from "../assets/controls.js";
import { Problems } from "./panels.js";
import type { Stage } from "./stage.js";
import { Words } from "./words.js";

export function Notices({ stage }: { stage: Stage }) {
  const { client, feed } = stage;
  return (
    <>
      {!client.isSeated && (
        <p role="status" class="toast bad">
          The connection dropped. Reconnecting…
        </p>
      )}
      {client.isPaused && (
        <p role="status" class="toast">
          This room is paused. Play goes on when the server resumes it.
        </p>
      )}
      {feed.current("toast").map((toast) => (
        <p role="status" class="toast" key={toast.id} style={{ color: toast.color }}>
          <Words spans={toast.spans} />
        </p>
      ))}
      <Loading />
      <Problems feed={feed} />
    </>
  );
}
