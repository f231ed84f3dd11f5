// The page's one way to the speakers, with the player's volumes.

import { clamp, mix } from "../client/geometry.js";
import { recall, remember } from "../ui/parts.js";
import type { Samples } from "./samples.js";

export const CHANNELS = ["effects", "music"] as const;
export type Channel = (typeof CHANNELS)[number];

/** How a sound reaches the listener. `pan` is from -1, on the left, to 1. */
export interface Level {
  volume: number;
  pan: number;
}

const USUAL_VOLUMES = { effects: 0.8, music: 0.6 };
const FADE_SECONDS = { effects: 0.03, music: 0.4 };
const GESTURES = ["pointerup", "keydown"];

/** One playing of a sound. It starts when its samples are there. */
export class Playing {
  ended = false;
  private readonly gain: GainNode;
  private readonly panner: StereoPannerNode;
  private readonly source: AudioBufferSourceNode;
  private started = false;

  constructor(
    private readonly output: AudioNode,
    private readonly fade: number,
    readonly samples: Samples,
    { level, pitch, loop }: { level: Level; pitch: number; loop: boolean },
  ) {
    const { context } = output;
    const [lowest, highest] = samples.sound.pitch ?? [1, 1];
    const playbackRate = clamp(pitch * mix(lowest, highest, Math.random()), 0.05, 16);
    this.gain = new GainNode(context, { gain: loop ? 0 : this.gainOf(level) });
    this.panner = new StereoPannerNode(context, { pan: level.pan });
    this.source = new AudioBufferSourceNode(context, { loop, playbackRate });
    this.source.connect(this.gain).connect(this.panner).connect(output);
    this.source.onended = () => this.finish();
    void samples.pick().then((buffer) => this.start(buffer));
  }

  adjust(level: Level): void {
    const now = this.output.context.currentTime;
    this.gain.gain.setTargetAtTime(this.gainOf(level), now, this.fade);
    this.panner.pan.setTargetAtTime(level.pan, now, this.fade);
  }

  stop(): void {
    this.adjust({ volume: 0, pan: this.panner.pan.value });
    if (this.started) this.source.stop(this.output.context.currentTime + 5 * this.fade);
    else this.finish();
  }

  private gainOf({ volume }: Level): number {
    return volume * (this.samples.sound.volume ?? 1);
  }

  private start(buffer: AudioBuffer | undefined): void {
    if (!buffer || this.ended) {
      this.finish();
      return;
    }
    this.source.buffer = buffer;
    this.source.start();
    this.started = true;
  }

  private finish(): void {
    this.ended = true;
    this.panner.disconnect();
  }
}

class Mixer {
  private graph: ({ context: AudioContext } & Record<Channel, GainNode>) | undefined;
  private readonly chosen = new Map<Channel, number>();

  /** Browsers allow sound only once the player has pressed something. */
  get isRunning(): boolean {
    return this.graph?.context.state === "running";
  }

  /** From 0 to 1. */
  volume(channel: Channel): number {
    const kept = this.chosen.get(channel) ?? Number(recall("localStorage", `volume.${channel}`));
    this.chosen.set(channel, Number.isFinite(kept) ? clamp(kept, 0, 1) : USUAL_VOLUMES[channel]);
    return this.chosen.get(channel) ?? 0;
  }

  setVolume(channel: Channel, volume: number): void {
    this.chosen.set(channel, volume);
    remember("localStorage", `volume.${channel}`, String(volume));
    if (this.graph) this.graph[channel].gain.value = this.gainOf(channel);
  }

  /** A mode with no sounds never opens the speakers. */
  open(): void {
    if (this.graph) return;
    const context = new AudioContext();
    // Many sounds at once get quieter, where they would crackle.
    const limiter = new DynamicsCompressorNode(context, { threshold: -6, knee: 6, ratio: 12 });
    limiter.connect(context.destination);
    const bus = (channel: Channel) => {
      const gain = new GainNode(context, { gain: this.gainOf(channel) });
      gain.connect(limiter);
      return gain;
    };
    this.graph = { context, effects: bus("effects"), music: bus("music") };
    // A hidden tab gets no frames, in which its sounds could follow the game.
    const follow = () => void (document.hidden ? context.suspend() : context.resume());
    for (const event of GESTURES) addEventListener(event, follow, { capture: true });
    document.addEventListener("visibilitychange", follow);
  }

  /** Undefined while nothing could be heard. */
  play(
    channel: Channel,
    samples: Samples,
    how: { level: Level; pitch: number; loop: boolean },
  ): Playing | undefined {
    if (!this.graph || !this.isRunning || this.volume(channel) === 0) return undefined;
    return new Playing(this.graph[channel], FADE_SECONDS[channel], samples, how);
  }

  /** The ear takes loudness on a curve. */
  private gainOf(channel: Channel): number {
    return this.volume(channel) ** 2;
  }
}

export const mixer = new Mixer();
