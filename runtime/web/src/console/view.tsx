// A room with nothing hidden, drawn as the play page draws it. Clicking an entity follows it.

import { useEffect, useRef, useState } from "preact/hooks";
import { blend } from "./blend.js";
import { GameMap, type MapDescription } from "../client/map.js";
import { worldOfPlain, type PlainSnapshot } from "../client/plain.js";
import type { Schema } from "../client/schema.js";
import type { Entity, World } from "../client/world.js";
import { Scope } from "../hints/scope.js";
import { Renderer } from "../render/renderer.js";
import { animate } from "../ui/parts.js";
import { repeat, useApi, type Api } from "./api.js";
import { DrawingOverlay } from "./drawing.js";
import { Tree } from "./tree.js";

interface View {
  revision: unknown;
  schema?: Schema;
  map?: MapDescription | null;
  snapshot: PlainSnapshot;
}

/** What to show of a recording. */
export interface Moment {
  /** The API's query, which names the course, the tick and the player. */
  query: string;
  player: number | undefined;
  onScope?: (scope: Scope) => void;
}

const POLL_MILLISECONDS = 100;
const MOTION = ["x", "y", "z", "vx", "vy", "vz", "yaw", "pitch", "speed", "radius"] as const;

/** Polls a room, and moves smoothly from each answer to the next. */
class RoomPoller {
  private stage: { revision: unknown; schema: Schema; map: GameMap } | undefined;
  private leg: { from: World; to: World; start: number; length: number } | undefined;
  private shown: Moment | undefined;

  async poll(api: Api, path: string, moment: Moment | undefined): Promise<void> {
    if (this.stage && moment && moment.query === this.shown?.query) return;
    const view = await api.request<View>(
      "GET",
      `${path}?brief=${Number(!!this.stage)}&${moment?.query ?? ""}`,
    );
    this.shown = moment;
    if (view.schema)
      this.stage = {
        revision: view.revision,
        schema: view.schema,
        map: new GameMap(view.map ?? {}),
      };
    if (!this.stage || view.revision !== this.stage.revision) {
      this.stage = undefined;
      return;
    }
    const to = worldOfPlain(view.snapshot, this.stage.schema);
    const start = performance.now();
    const length = Math.min(start - (this.leg?.start ?? 0), 4 * POLL_MILLISECONDS);
    this.leg = { from: this.world() ?? to, to, start, length };
  }

  scope(following: number | undefined): Scope | undefined {
    const world = this.world();
    const me = this.shown?.player;
    const camera = following ?? (me ? world?.camera : undefined);
    return world && this.stage && new Scope({ ...this.stage, world: { ...world, camera }, me });
  }

  private world(): World | undefined {
    const { leg } = this;
    return (
      leg && blend(leg.from, leg.to, Math.min(1, (performance.now() - leg.start) / leg.length))
    );
  }
}

function Inspector({ entity, onClose }: { entity: Entity; onClose: () => void }) {
  const { id, kind, owner, fields } = entity;
  const motion = Object.fromEntries(MOTION.map((name) => [name, Number(entity[name].toFixed(2))]));
  return (
    <aside class="inspector">
      <div class="row">
        <strong class="grow">
          {kind} {id}
        </strong>
        <button class="small" onClick={onClose}>
          Stop following
        </button>
      </div>
      <Tree value={{ owner: owner ?? null, ...motion, ...fields }} />
    </aside>
  );
}

export function LiveView({ path, moment }: { path: string; moment?: Moment }) {
  const api = useApi();
  const wanted = useRef(moment);
  wanted.current = moment;
  const canvas = useRef<HTMLCanvasElement>(null);
  const renderer = useRef<Renderer>();
  const following = useRef<number>();
  const [scope, setScope] = useState<Scope>();

  useEffect(() => {
    if (!canvas.current) return undefined;
    const poller = new RoomPoller();
    const painter = (renderer.current = new Renderer(canvas.current));
    // A failure shows in the room's own poll.
    const stopPolling = repeat(api, POLL_MILLISECONDS, async () => {
      await poller.poll(api, path, wanted.current).catch(() => undefined);
      const now = poller.scope(undefined);
      setScope(now);
      if (now) wanted.current?.onScope?.(now);
    });
    const stopDrawing = animate((seconds) => {
      const now = poller.scope(following.current);
      if (now) painter.draw(now, seconds);
    });
    return () => {
      stopPolling();
      stopDrawing();
    };
  }, [api, path]);

  const followed = scope?.entity(following.current)?.entity;
  return (
    <section class="view">
      <DrawingOverlay
        path={path.replace(/view$/, "drawing")}
        moment={moment?.query}
        camera={() => renderer.current?.camera}
        hasWorld={!!scope?.scene.schema.kinds?.length}
      >
        <canvas
          ref={canvas}
          onClick={(event) =>
            (following.current = renderer.current?.pick(event.offsetX, event.offsetY)?.raw)
          }
          onWheel={(event) => {
            event.preventDefault();
            renderer.current?.camera.zoomBy(Math.exp(event.deltaY / 600));
          }}
        />
      </DrawingOverlay>
      {followed && <Inspector entity={followed} onClose={() => (following.current = undefined)} />}
      {scope && !scope.scene.schema.kinds?.length && (
        <aside class="inspector whole">
          <Tree
            value={{
              room: scope.scene.world.room,
              players: scope
                .players()
                .map(({ player }) => ({ name: player.name, ...player.fields })),
            }}
            opened={["room", "players"]}
          />
        </aside>
      )}
    </section>
  );
}
