// A recorded match: a timeline, and for each course the view, a prompt and the state.

import { useEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../client/geometry.js";
import type { Player } from "../client/world.js";
import type { Scope } from "../hints/scope.js";
import { messageOf } from "../ui/parts.js";
import { repeat, useApi } from "./api.js";
import { Prompt } from "./prompt.js";
import "./replay.css";
import { Tree } from "./tree.js";
import { LiveView } from "./view.js";

interface Mark {
  kind: "error" | "overrun" | "reload" | "mark";
  tick: number;
  time: number;
  text: string;
  traceback: string;
}

interface Replay {
  mode: string;
  first_tick: number;
  last_tick: number;
  first_time: number;
  last_time: number;
  marks: Mark[];
  edited_marks: Mark[] | null;
}

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
const FRAME_MILLISECONDS = 50;
const ASK_MILLISECONDS = 300;
const LEAD_IN_SECONDS = 3;
const LISTED_MARKS = 200;

function stopwatch(seconds: number): string {
  const hundredths = Math.round(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

function describe({ kind, text }: Mark): string {
  if (kind === "overrun") return "a handler was stopped";
  return kind === "reload" ? `version ${text.slice(0, 8)}` : text;
}

/** A reply that never changes, or why it failed. The last stays until that for a new path has come. */
function useFixed(path: string): object | string {
  const api = useApi();
  const wanted = useRef(path);
  wanted.current = path;
  const [reply, setReply] = useState<object | string>("");
  useEffect(() => {
    let shown: string | undefined;
    return repeat(api, ASK_MILLISECONDS, async () => {
      const asked = wanted.current;
      if (asked === shown) return;
      const outcome = await api.request<object>("GET", asked).catch(messageOf);
      shown = typeof outcome === "string" ? undefined : asked;
      setReply(outcome);
    });
  }, [api]);
  return reply;
}

function State({ path }: { path: string }) {
  const state = useFixed(path);
  return (
    <section class="panel state" aria-label="State">
      {typeof state === "string" ? (
        <p class="bad">{state}</p>
      ) : (
        <Tree value={state} opened={["room"]} />
      )}
    </section>
  );
}

function Marks({ marks, onPick }: { marks: Mark[]; onPick: (tick: number) => void }) {
  const [limit, setLimit] = useState(LISTED_MARKS);
  return (
    <section class="panel marks" aria-label="Marks">
      {marks.length === 0 && (
        <p class="faint">No errors, reloads or marks. A script adds one with room:mark(text).</p>
      )}
      {marks.slice(0, limit).map((mark) => (
        <button data-kind={mark.kind} title={mark.traceback} onClick={() => onPick(mark.tick)}>
          <code>{stopwatch(mark.time)}</code> <span class="tag">{mark.kind}</span>{" "}
          <bdi>{describe(mark)}</bdi>
        </button>
      ))}
      {marks.length > limit && (
        <button onClick={() => setLimit(limit + 5 * LISTED_MARKS)}>
          {marks.length - limit} more
        </button>
      )}
    </section>
  );
}

/** Marks of a kind that would cover each other are drawn once. */
function Track({
  replay,
  marks,
  onPick,
}: {
  replay: Replay;
  marks: Mark[];
  onPick: (tick: number) => void;
}) {
  const length = replay.last_tick - replay.first_tick || 1;
  const percent = ({ tick }: Mark) => (100 * (tick - replay.first_tick)) / length;
  const drawn = new Map(
    marks.map((mark) => [`${mark.kind} ${Math.round(4 * percent(mark))}`, mark]),
  );
  return (
    <div class="track">
      {Array.from(drawn.values(), (mark) => (
        <button
          data-kind={mark.kind}
          tabIndex={-1}
          style={{ left: `${percent(mark)}%` }}
          title={`${stopwatch(mark.time)} ${describe(mark)}`}
          onClick={() => onPick(mark.tick)}
        />
      ))}
    </div>
  );
}

/** Where in the recording we are. With `ofError` it starts playing just before the last error. */
function usePlayhead(replay: Replay, ofError: boolean) {
  const rate = (replay.last_tick - replay.first_tick) / (replay.last_time - replay.first_time) || 1;
  const within = (tick: number) => clamp(tick, replay.first_tick, replay.last_tick);
  const error = ofError ? replay.marks.filter(({ kind }) => kind === "error").at(-1) : undefined;
  const [place, setPlace] = useState(within(error ? error.tick - LEAD_IN_SECONDS * rate : 0));
  const [asked, setPlaying] = useState(ofError);
  const [speed, setSpeed] = useState(1);
  const ended = place >= replay.last_tick;
  const playing = asked && !ended;
  useEffect(() => {
    if (!playing) return undefined;
    let last = performance.now();
    const timer = setInterval(() => {
      const seconds = Math.min((performance.now() - last) / 1000, 0.5);
      last = performance.now();
      setPlace((old) => within(old + seconds * speed * rate));
    }, FRAME_MILLISECONDS);
    return () => clearInterval(timer);
  }, [playing, speed]);
  return {
    tick: Math.floor(place),
    playing,
    speed,
    setSpeed,
    toggle: () => {
      if (ended) setPlace(replay.first_tick);
      setPlaying(!playing);
    },
    pauseAt: (tick: number) => {
      setPlaying(false);
      setPlace(within(tick));
    },
  };
}

function Viewer({
  path,
  title,
  replay,
  ofError,
}: {
  path: string;
  title: string;
  replay: Replay;
  ofError: boolean;
}) {
  const { tick, playing, speed, setSpeed, toggle, pauseAt } = usePlayhead(replay, ofError);
  const [player, setPlayer] = useState<number>();
  /** All who have been seen so far, so that the choice outlasts their leaving. */
  const [players, setPlayers] = useState(new Map<number, Player>());
  const [time, setTime] = useState(replay.first_time);
  const [isAbsent, setAbsent] = useState(false);
  const onScope = ({ scene: { world, me } }: Scope) => {
    setTime(world.time);
    setAbsent(me !== undefined && !world.players.has(me));
    setPlayers((old) =>
      Array.from(world.players.keys()).every((id) => old.has(id))
        ? old
        : new Map([...old, ...world.players]),
    );
  };
  const courses = [{ name: "As recorded", marks: replay.marks }];
  if (replay.edited_marks) courses.push({ name: "As edited", marks: replay.edited_marks });

  return (
    <>
      <header class="row">
        <div class="grow title">
          <h1>Replay of {replay.mode}</h1>
          <p class="faint clip">{title}</p>
        </div>
        {isAbsent && <span class="tag bad">Not in the room now, so nothing is hidden</span>}
        <select
          aria-label="View"
          onChange={(event) => setPlayer(Number(event.currentTarget.value) || undefined)}
        >
          <option value={0}>Everything</option>
          {Array.from(players.values(), ({ id, name, isBot }) => (
            <option key={id} value={id}>
              {isBot ? `As ${name}, a bot, could see it` : `As ${name} saw it`}
            </option>
          ))}
        </select>
      </header>
      <section class="panel timeline">
        <div class="row">
          <button class="primary" data-repeats onClick={toggle}>
            {playing ? "Pause" : "Play"}
          </button>
          <button aria-label="A tick back" data-repeats onClick={() => pauseAt(tick - 1)}>
            ‹
          </button>
          <button aria-label="A tick on" data-repeats onClick={() => pauseAt(tick + 1)}>
            ›
          </button>
          <select
            aria-label="Speed"
            value={speed}
            onChange={(event) => setSpeed(Number(event.currentTarget.value))}
          >
            {SPEEDS.map((each) => (
              <option value={each}>{each}×</option>
            ))}
          </select>
          <span class="faint">
            {stopwatch(time)} of {stopwatch(replay.last_time)} · tick{" "}
            <span class="tick">{tick}</span>
          </span>
        </div>
        <input
          type="range"
          aria-label="Timeline"
          min={replay.first_tick}
          max={replay.last_tick}
          value={tick}
          onInput={(event) => pauseAt(event.currentTarget.valueAsNumber)}
        />
        {courses.map(({ marks }) => (
          <Track replay={replay} marks={marks} onPick={pauseAt} />
        ))}
      </section>
      <div class="courses" data-count={courses.length}>
        {courses.map(({ name, marks }, edited) => {
          const query = `edited=${edited}&tick=${tick}`;
          return (
            <section class="course" aria-label={name}>
              <div class="stack">
                {courses.length > 1 && <h2>{name}</h2>}
                <LiveView
                  path={`${path}/view`}
                  moment={{
                    query: `${query}&player=${player ?? 0}`,
                    player,
                    onScope: edited ? undefined : onScope,
                  }}
                />
                <Prompt
                  path={`${path}/eval?edited=${edited}`}
                  query={`&tick=${tick}`}
                  placeholder="Lua on a copy of this moment"
                />
              </div>
              <div class="stack">
                <Marks marks={marks} onPick={pauseAt} />
                <State path={`${path}/state?${query}`} />
              </div>
            </section>
          );
        })}
      </div>
    </>
  );
}

/** `name` is that of an error's recording, unless `given` has the file of `moontick replay --serve`. */
export function ReplayPage({ name, given }: { name: string; given?: string }) {
  const path = `replays/${encodeURIComponent(name)}`;
  const replay = useFixed(path);
  if (typeof replay === "string") return <p class="bad">{replay}</p>;
  return <Viewer path={path} title={given ?? name} replay={replay as Replay} ofError={!given} />;
}
