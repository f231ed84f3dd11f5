// What opens over a game on request, or when a script goes wrong.

import { useLayoutEffect, useRef } from "preact/hooks";
import { bytes } from "../ui/parts.js";
import type { Feed } from "./feed.js";
import type { Stage } from "./stage.js";

const PLOTTED_SAMPLES = 120;

export function Network({ stage: { client, match, scope, frameSeconds } }: { stage: Stage }) {
  const traffic = client.traffic();
  const stats = match.stats();
  const samples = useRef<number[]>([]);
  samples.current = [...samples.current.slice(1 - PLOTTED_SAMPLES), traffic.roundTrip];
  const highest = Math.max(...samples.current, 0.02) * 1.2;
  const rows = {
    "Round trip": `${(traffic.roundTrip * 1000).toFixed(0)} ms`,
    "Drawn behind": `${(stats.delay * 1000).toFixed(0)} ms`,
    Down: `${bytes(traffic.bytesIn)}/s`,
    Up: `${bytes(traffic.bytesOut)}/s`,
    Snapshots: `${traffic.snapshots.toFixed(0)}/s`,
    "Inputs waiting": stats.inputsQueued,
    Corrections: stats.corrections,
    Entities: scope.scene.world.entities.size,
    Tick: `${Math.floor(scope.scene.world.tick)} at ${match.tickRate} Hz`,
    Frames: `${(1 / frameSeconds).toFixed(0)}/s`,
  };
  return (
    <aside class="sheet network">
      <svg
        viewBox={`0 0 ${PLOTTED_SAMPLES} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Recent round trips"
      >
        <polyline
          points={samples.current
            .map((sample, index) => `${index},${1 - sample / highest}`)
            .join(" ")}
        />
      </svg>
      <dl>
        {Object.entries(rows).map(([name, value]) => (
          <>
            <dt class="faint">{name}</dt>
            <dd class="number">{value}</dd>
          </>
        ))}
      </dl>
    </aside>
  );
}

/** For a page that has no clipboard. */
export function Invitation({ stage }: { stage: Stage }) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, []);
  const close = () => stage.panels.delete("invitation");
  return (
    <aside class="sheet row invitation" onKeyDown={({ key }) => key === "Escape" && close()}>
      <p>Copy this link, and send it to a friend.</p>
      <input ref={box} class="grow" readOnly aria-label="Link to this room" value={location.href} />
      <button onClick={close}>Done</button>
    </aside>
  );
}

export function Problems({ feed }: { feed: Feed }) {
  return (
    <>
      {feed.problems.map((problem) => (
        <div role="alert" class="problem" data-level={problem.level} key={problem.text}>
          <div class="row">
            <strong class="grow">
              {problem.file
                ? `${problem.file}:${problem.line ?? ""}`
                : problem.level === "warn"
                  ? "Check this edit"
                  : "The scripts have a problem"}
            </strong>
            <button
              class="small"
              onClick={() => (feed.problems = feed.problems.filter((other) => other !== problem))}
            >
              Dismiss
            </button>
          </div>
          <pre>{problem.text}</pre>
          {problem.traceback && <pre class="faint">{problem.traceback}</pre>}
        </div>
      ))}
    </>
  );
}
