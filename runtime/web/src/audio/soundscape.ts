// What a match sounds like: effects from where they happen, entities' steady sounds, and music.

import { clamp, distance, type Point } from "../client/geometry.js";
import type { Packet } from "../client/schema.js";
import { EntityDatum, type Datum } from "../hints/datum.js";
import { kindLook, kindOf, type EffectLook } from "../hints/looks.js";
import { placeOf } from "../hints/places.js";
import type { Scope } from "../hints/scope.js";
import type { Camera } from "../render/camera.js";
import { mixer, type Channel, type Level, type Playing } from "./mixer.js";
import { samples, type Samples } from "./samples.js";

const MOST_EFFECTS = 24;
const MOST_OF_ONE_SOUND = 5;
const MOST_LOOPS = 8;
/** Nothing is heard in one ear alone. */
const WIDEST_PAN = 0.8;
const PLACELESS: unknown[] = ["flash", "log", "toast", "banner"];
const EVERYWHERE: Level = { volume: 1, pan: 0 };

interface Loop {
  channel: Channel;
  samples: Samples;
  level: Level;
}

/** It is whole within a tenth of its range, and fades to nothing at the range. */
export function levelAt(listener: Point, source: Point, range: number): Level {
  const far = clamp((distance(listener, source) / range - 0.1) / 0.9, 0, 1);
  return {
    volume: (1 - far) ** 2,
    pan: WIDEST_PAN * clamp((3 * (source.x - listener.x)) / range, -1, 1),
  };
}

export class Soundscape {
  private effects: Playing[] = [];
  private readonly loops = new Map<number | "music", { playing: Playing; level: Level }>();

  constructor(private readonly camera: Camera) {}

  /** Plays an effect's `sound`, unless its place is hidden from the viewer. */
  add(scope: Scope, look: EffectLook, packet: Packet, subject: Datum): void {
    const sound = samples.get(scope.word(look.sound, subject));
    const path = look.at ?? look.from ?? (PLACELESS.includes(look.effect) ? false : undefined);
    const at = placeOf(scope, packet, subject, path, "at", 0);
    if (!sound || (!at && typeof path === "string")) return;
    const { volume, pan } = at ? this.levelOf(scope, sound, at) : EVERYWHERE;
    const level = { volume: volume * clamp(scope.number(look.volume, subject) ?? 1, 0, 4), pan };
    if (level.volume === 0) return;

    this.effects = this.effects.filter((playing) => !playing.ended);
    const same = this.effects.filter((playing) => playing.samples === sound);
    const crowd = same.length >= MOST_OF_ONE_SOUND ? same : this.effects;
    const [oldest] = crowd === same || crowd.length >= MOST_EFFECTS ? crowd : [];
    oldest?.stop();
    const pitch = scope.number(look.pitch, subject) ?? 1;
    const playing = mixer.play("effects", sound, { level, pitch, loop: false });
    this.effects = [
      ...this.effects.filter((each) => each !== oldest),
      ...(playing ? [playing] : []),
    ];
  }

  /** Each frame. */
  update(scope: Scope): void {
    const { schema } = scope.scene;
    samples.update(schema.sounds, schema);
    if (schema.sounds) mixer.open();
    const wanted = mixer.isRunning ? this.loopsOf(scope) : new Map<number | "music", Loop>();
    for (const [key, { playing }] of this.loops) {
      if (playing.samples === wanted.get(key)?.samples) continue;
      playing.stop();
      this.loops.delete(key);
    }
    for (const [key, { channel, samples: sound, level }] of wanted) {
      const old = this.loops.get(key);
      if (old?.level.volume === level.volume && old.level.pan === level.pan) continue;
      const playing = old?.playing ?? mixer.play(channel, sound, { level, pitch: 1, loop: true });
      playing?.adjust(level);
      if (playing) this.loops.set(key, { playing, level });
    }
  }

  stop(): void {
    for (const { playing } of this.loops.values()) playing.stop();
    this.loops.clear();
  }

  private loopsOf(scope: Scope): Map<number | "music", Loop> {
    const { scene } = scope;
    const heard: [number | "music", Loop][] = [];
    const isHeard = scene.schema.kinds?.some((kind) => kindLook(kind).sound !== undefined);
    for (const entity of isHeard ? scene.world.entities.values() : []) {
      const look = kindLook(kindOf(scene.schema, entity));
      const subject = new EntityDatum(scene, entity);
      const sound = samples.get(scope.word(look.sound, subject));
      if (!sound || !scope.holds(look.when, subject)) continue;
      const level = this.levelOf(scope, sound, entity);
      if (level.volume > 0) heard.push([entity.id, { channel: "effects", samples: sound, level }]);
    }
    heard.sort(([, a], [, b]) => b.level.volume - a.level.volume);
    const loops = new Map(heard.slice(0, MOST_LOOPS));
    const music = samples.get(scope.word(scope.look.music, scope.me));
    if (music) loops.set("music", { channel: "music", samples: music, level: EVERYWHERE });
    return loops;
  }

  /** The camera stops short of a map's edge, so the avatar listens if it is what the camera follows. */
  private levelOf(scope: Scope, { sound }: Samples, at: Point): Level {
    const { camera } = this;
    const avatar = scope.scene.world.camera === undefined ? scope.me?.avatar?.entity : undefined;
    const range = sound.range ?? Math.hypot(camera.width, camera.height) / camera.scale;
    return levelAt(avatar ?? camera, at, range);
  }
}
