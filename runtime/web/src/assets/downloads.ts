// Fetches a mode's files, and knows how far that has got. A file's name is its hash, so the
// browser's own cache is all the cache that there is.

import type { Asset } from "../client/assets.js";

const ATTEMPTS = 4;
const FIRST_WAIT_MILLISECONDS = 500;

export class Downloads {
  /** A room's files are sure to be only on the node that runs it. */
  server: () => string = () => location.href;
  /** What couldn't be fetched or decoded, such as `sprite "knight"`, and why. */
  readonly failures = new Map<string, string>();
  private readonly running = new Map<string, Promise<Blob>>();
  private wanted = 0;
  private arrived = 0;

  /** From 0 to 1, while anything is on its way. */
  get progress(): number | undefined {
    return this.running.size > 0 ? Math.min(1, this.arrived / (this.wanted || 1)) : undefined;
  }

  get({ name, bytes }: Asset): Promise<Blob> {
    let download = this.running.get(name);
    if (!download) {
      if (this.running.size === 0) this.wanted = this.arrived = 0;
      this.wanted += bytes;
      download = this.fetchPatiently(name).finally(() => this.running.delete(name));
      this.running.set(name, download);
    }
    return download;
  }

  private async fetchPatiently(name: string): Promise<Blob> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.fetch(name);
      } catch (error) {
        if (attempt === ATTEMPTS) throw error;
        await new Promise((resolve) => setTimeout(resolve, FIRST_WAIT_MILLISECONDS * 2 ** attempt));
      }
    }
  }

  private async fetch(name: string): Promise<Blob> {
    const response = await fetch(new URL(`assets/${name}`, this.server().replace(/^ws/, "http")));
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const parts: Uint8Array[] = [];
    const reader = response.body.getReader();
    for (let part; !(part = await reader.read()).done;) {
      parts.push(part.value);
      this.arrived += part.value.length;
    }
    return new Blob(parts, { type: response.headers.get("Content-Type") ?? "" });
  }
}

export const downloads = new Downloads();
