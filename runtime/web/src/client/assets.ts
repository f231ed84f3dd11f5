// What a schema says of a mode's images and sounds. A file's name is the hash of its content with
// an extension, and the server has it at /assets/NAME.

export interface Asset {
  name: string;
  bytes: number;
}

export interface Clip {
  /** Counted from 1. */
  frames: number[];
  /** How long each shows. */
  seconds: number[];
  loop: boolean;
}

export interface SpriteSheet {
  name: string;
  image: string;
  /** Both are a width and a height, in pixels. */
  size: [number, number];
  frame: [number, number];
  /**
   * Each frame's x, y, width and height in the image, and the left and top that were trimmed off it.
   * Without this, the frames are a grid.
   */
  frames?: [number, number, number, number, number, number][];
  clips?: Record<string, Clip>;
  anchor?: [number, number];
  smooth?: boolean;
  transparent?: string;
}

export interface Voice {
  wave?: "sine" | "square" | "sawtooth" | "triangle" | "noise";
  hz?: [number, number];
  /** MIDI's numbers, with -1 to hold the last note and 0 for a rest. */
  notes?: number[];
  seconds: number;
  delay?: number;
  attack?: number;
  sustain?: number;
  lowpass?: [number, number];
  volume?: number;
}

export interface Sound {
  name: string;
  /** It has one of these two. */
  files?: string[];
  synth?: Voice[];
  volume?: number;
  pitch?: [number, number];
  range?: number;
}
