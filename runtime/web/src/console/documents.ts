// The served files, as the API gives and takes them.

import type * as EditorModule from "../editor/editor.js";
import { ApiError, type Api, type Report, type Tone } from "./api.js";
import { summarize } from "./report.js";

export interface ServedFile {
  /** Its folder's name and its path in there. */
  file: string;
  /** As errors name it. */
  path: string;
}

export interface Content {
  hash: string;
  base64: string;
}

export const LARGEST_FILE = 8 << 20;

export const folderOf = (file: string) => file.slice(0, file.indexOf("/"));
export const fileLink = (file: string) => `#/files/${encodeURIComponent(file)}`;

export function loadEditor(): Promise<typeof EditorModule> {
  return import(new URL("editor.js", import.meta.url).href) as Promise<typeof EditorModule>;
}

export function readFile(api: Api, file: string): Promise<Content> {
  return api.request("GET", `file?file=${encodeURIComponent(file)}`);
}

export function bytesOf({ base64 }: Content): Uint8Array {
  return Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
}

/** With its BOM and its line ends. Undefined unless it is UTF-8, since saving would damage it. */
export function textOf(content: Content): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytesOf(content));
  } catch {
    return undefined;
  }
}

/** `replaces` is the hash of what the file must still hold; without it, there must be no file. */
export async function writeFile(
  api: Api,
  file: string,
  content: string | Uint8Array,
  replaces?: string,
): Promise<string> {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return (await api.request<{ hash: string }>("PUT", "file", { file, base64, replaces })).hash;
}

export const isConflict = (error: unknown) =>
  error instanceof ApiError && error.code === "refused_changed";

/** Rehearses what has just been saved and puts it live, unless the watcher has done so already. */
export async function reloadAfterSaving(
  api: Api,
  file: string,
): Promise<{ text: string; tone: Tone }> {
  try {
    const report = await api.request<Report>("POST", "reload", { mode: folderOf(file) });
    const { text, tone } = summarize(report);
    const isNews = tone === "bad" || report.modes.some(({ result }) => result !== "unchanged");
    return isNews
      ? { text: `Saved ${file}: ${text}`, tone }
      : { text: `Saved ${file}; the files are live.`, tone: "good" };
  } catch (error) {
    return { text: `Saved ${file}, but it is not live: ${(error as Error).message}`, tone: "bad" };
  } finally {
    api.changes.dispatchEvent(new Event("change"));
  }
}

/** The editor's form of a file's text. */
export const plain = (text: string) => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");

/** A text file that has been opened. */
export class Draft {
  /** Those with edits outlast a look at another page. */
  static readonly all = new Map<string, Draft>();
  text: string;

  constructor(
    readonly file: string,
    /** What the disk had when it was opened or saved. No hash if there was no file. */
    public base: { hash: string | undefined; text: string },
  ) {
    this.text = plain(base.text);
    Draft.all.set(file, this);
  }

  get isEdited(): boolean {
    return this.text !== plain(this.base.text);
  }

  /** It keeps the BOM and the line ends that the file came with. */
  async save(api: Api): Promise<void> {
    const bom = this.base.text.startsWith("\uFEFF") ? "\uFEFF" : "";
    const text = bom + this.text.replaceAll("\n", /\r?\n/.exec(this.base.text)?.[0] ?? "\n");
    this.base = { hash: await writeFile(api, this.file, text, this.base.hash), text };
  }
}

addEventListener("beforeunload", (event) => {
  if (Array.from(Draft.all.values()).some((draft) => draft.isEdited)) event.preventDefault();
});
