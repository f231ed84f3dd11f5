// A mode's sounds, as the samples that the browser plays.

import { Collection } from "../assets/collection.js";
import { downloads } from "../assets/downloads.js";
import type { Sound } from "../client/assets.js";
import { messageOf } from "../ui/parts.js";
import { SAMPLE_RATE, secondsOf, synthesize } from "./synth.js";

/** A minute of music is 20 MB of samples, so what is longer than this is decoded only to be played. */
const SHORT = { bytes: 200_000, seconds: 4 };

export interface Samples {
  sound: Sound;
  /** Of one of its files, by chance. Undefined if that can't be decoded. */
  pick(): Promise<AudioBuffer | undefined>;
}

type Decoder = () => Promise<AudioBuffer>;

async function decode(file: Blob): Promise<AudioBuffer> {
  return new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(await file.arrayBuffer());
}

async function prepare(decoder: Decoder, isShort: boolean): Promise<Decoder> {
  if (isShort) {
    const buffer = await decoder();
    return () => Promise.resolve(buffer);
  }
  let last: WeakRef<AudioBuffer> | undefined;
  return async () => {
    const buffer = last?.deref() ?? (await decoder());
    last = new WeakRef(buffer);
    return buffer;
  };
}

export const samples = new Collection("sound", async (sound: Sound, file): Promise<Samples> => {
  const { synth, files = [] } = sound;
  const decoders = await Promise.all(
    synth
      ? [prepare(() => synthesize(synth), secondsOf(synth) <= SHORT.seconds)]
      : files.map(async (name) => {
          const content = await file(name);
          return prepare(() => decode(content), content.size <= SHORT.bytes);
        }),
  );
  const pick = async () => {
    try {
      return await decoders[Math.floor(Math.random() * decoders.length)]?.();
    } catch (error) {
      downloads.failures.set(`sound "${sound.name}"`, messageOf(error));
      return undefined;
    }
  };
  return { sound, pick };
});
