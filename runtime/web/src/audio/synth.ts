// Makes a sound from the voices that a script describes, with the browser's own oscillators.

import type { Voice } from "../client/assets.js";
import { noise } from "../render/paint.js";

export const SAMPLE_RATE = 44100;

const HOLD = -1;
const USUAL_HERTZ = 440;
/** Shorter edges click. */
const EDGE_SECONDS = 0.004;
/** Leaves room for a few voices at once. */
const VOICE_GAIN = 0.3;

export interface Note {
  start: number;
  seconds: number;
  /** It slides from one to the other. */
  hz?: readonly [number, number];
}

export function notesOf({ notes, hz, seconds, delay = 0 }: Voice): Note[] {
  if (!notes) return [{ start: delay, seconds, hz }];
  const played: Note[] = [];
  let last: Note | undefined;
  notes.forEach((step, index) => {
    if (step === HOLD) {
      if (last) last.seconds += seconds;
      return;
    }
    const pitch = USUAL_HERTZ * 2 ** ((step - 69) / 12);
    last = step > 0 ? { start: delay + index * seconds, seconds, hz: [pitch, pitch] } : undefined;
    if (last) played.push(last);
  });
  return played;
}

/** Rests at the end count, so that music loops in time. */
export function secondsOf(voices: readonly Voice[]): number {
  return Math.max(
    ...voices.map(({ delay = 0, seconds, notes }) => delay + seconds * (notes?.length ?? 1)),
  );
}

function slide(param: AudioParam, note: Note, [from, to]: readonly [number, number]): void {
  param.setValueAtTime(from, note.start);
  param.exponentialRampToValueAtTime(to, note.start + note.seconds * 0.999);
}

function shape(gain: AudioParam, { start, seconds }: Note, voice: Voice): void {
  const { attack = 0, sustain = 0, volume = 1 } = voice;
  const length = seconds * 0.999; // it ends before the next note starts
  const rise = Math.min(Math.max(attack, EDGE_SECONDS), length / 2);
  const fall = Math.max((length - rise) * (1 - sustain), Math.min(EDGE_SECONDS, length / 4));
  const [peak, end] = [volume * VOICE_GAIN, start + length];
  gain.setValueAtTime(0, start);
  gain.linearRampToValueAtTime(peak, start + rise);
  gain.linearRampToValueAtTime(peak, Math.max(end - fall, start + rise));
  gain.linearRampToValueAtTime(peak / 4, end - fall / 2);
  gain.linearRampToValueAtTime(0, end);
}

function noiseSource(context: BaseAudioContext): AudioBufferSourceNode {
  const buffer = context.createBuffer(1, SAMPLE_RATE, SAMPLE_RATE);
  buffer.copyToChannel(
    Float32Array.from({ length: SAMPLE_RATE }, (_, index) => 2 * noise(index, 0) - 1),
    0,
  );
  return new AudioBufferSourceNode(context, { buffer, loop: true });
}

function addVoice(context: BaseAudioContext, voice: Voice): void {
  const { wave = "sine", lowpass } = voice;
  const source =
    wave === "noise" ? noiseSource(context) : new OscillatorNode(context, { type: wave });
  const filter = lowpass && new BiquadFilterNode(context, { type: "lowpass" });
  const envelope = new GainNode(context, { gain: 0 });
  for (const note of notesOf(voice)) {
    const [from, to] = note.hz ?? [USUAL_HERTZ, USUAL_HERTZ];
    if (source instanceof OscillatorNode) slide(source.frequency, note, [from, to]);
    else slide(source.playbackRate, note, [from / USUAL_HERTZ, to / USUAL_HERTZ]);
    if (filter) slide(filter.frequency, note, lowpass);
    shape(envelope.gain, note, voice);
  }
  (filter ? source.connect(filter) : source).connect(envelope).connect(context.destination);
  source.start();
}

export function synthesize(voices: readonly Voice[]): Promise<AudioBuffer> {
  const length = Math.ceil(secondsOf(voices) * SAMPLE_RATE);
  const context = new OfflineAudioContext(1, length, SAMPLE_RATE);
  for (const voice of voices) addVoice(context, voice);
  return context.startRendering();
}
