// What the page has to tell the player, apart from the game's own banners.

import { Problems } from "./panels.js";
import type { Stage } from "./stage.js";
import { Words } from "./words.js";

export function Notices({ stage }: { stage: Stage }) {
  const { client, feed } = stage;
  return (
    <>
      {client.status !== "online" && (
        <p role="status" class="toast bad">
          The connection dropped. Reconnecting…
        </p>
      )}
      {feed.current("toast").map((toast) => (
        <p role="status" class="toast" key={toast.id} style={{ color: toast.color }}>
          <Words spans={toast.spans} />
        </p>
      ))}
      <Problems feed={feed} />
    </>
  );
}
