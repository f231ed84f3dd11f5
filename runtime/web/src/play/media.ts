// Keeps a match's images and sounds loaded, and plays the sounds.

import { downloads } from "../assets/downloads.js";
import { pictures } from "../assets/picture.js";
import { Soundscape } from "../audio/soundscape.js";
import type { Client } from "../client/client.js";
import type { Scope } from "../hints/scope.js";
import type { Camera } from "../render/camera.js";

export class Media {
  readonly sounds: Soundscape;

  constructor(client: Client, camera: Camera, signal: AbortSignal) {
    this.sounds = new Soundscape(camera);
    downloads.server = () => client.address;
    signal.addEventListener("abort", () => this.sounds.stop());
  }

  /** Each frame, also of a mode that has nothing to draw but its screens. */
  update(scope: Scope): void {
    const { schema } = scope.scene;
    pictures.update(schema.sprites, schema);
    this.sounds.update(scope);
  }
}
