// What a player sees of a mode's files: how their loading goes, and how loud they are.

import { CHANNELS, mixer } from "../audio/mixer.js";
import { humanized } from "../hints/looks.js";
import { downloads } from "./downloads.js";

const SHOWN_FAILURES = 2;

export function Loading() {
  const { progress, failures } = downloads;
  return (
    <>
      {progress !== undefined && (
        <label class="toast loading">
          Loading images and sounds <progress value={progress} />
        </label>
      )}
      {[...failures].slice(0, SHOWN_FAILURES).map(([title, why]) => (
        <p role="status" class="toast bad" key={title}>
          The {title} didn't load: {why}
        </p>
      ))}
    </>
  );
}

export function Volume() {
  return (
    <section class="sheet volume" aria-label="Volume">
      {CHANNELS.map((channel) => (
        <label key={channel}>
          {humanized(channel)}
          <input
            type="range"
            max={100}
            step={5}
            value={Math.round(100 * mixer.volume(channel))}
            onInput={(event) => mixer.setVolume(channel, event.currentTarget.valueAsNumber / 100)}
            // The keys are the game's again once the slider has been dragged.
            onPointerUp={(event) => event.currentTarget.blur()}
          />
        </label>
      ))}
    </section>
  );
}
