// A reload's report, as one line for the operator.

import { counted } from "../ui/parts.js";
import type { EditNote, Report, Tone } from "./api.js";

type Outcome = Report["modes"][number];

function listed(heading: string, notes: EditNote[] = []): string {
  const texts = notes.map(({ what, advice }) => (advice ? `${what} (${advice})` : what));
  return texts.length > 0 ? `, ${heading} ${texts.join(", ")}` : "";
}

function reach({ mode, result, rooms, stale = [], error }: Outcome): string {
  const [failure] = stale;
  if (error) return `${mode} ${result}: ${error}`;
  if (failure)
    return `${mode}: ${stale.length} of ${counted(rooms + stale.length, "room")} could not take the change: ${failure.error}`;
  if (rooms > 0) return `${mode} ${result} in ${counted(rooms, "room")}`;
  return result === "reloaded"
    ? `${mode} has no open room; the next one gets this version`
    : `${mode} ${result}`;
}

function describe(outcome: Outcome): string {
  return (
    reach(outcome) +
    listed("set aside", outcome.set_aside) +
    listed("restored", outcome.restored) +
    listed("check", outcome.warnings)
  );
}

/** Only a change that has reached a room, and every room, is good news. */
export function summarize({ modes, ms }: Report): { text: string; tone: Tone } {
  const failed = (outcome: Outcome) => !!outcome.error || !!outcome.stale?.length;
  const news = modes.filter((outcome) => outcome.result !== "unchanged" || failed(outcome));
  if (news.length === 0) return { text: "Nothing has changed.", tone: "faint" };
  return {
    text: `${news.map(describe).join("; ")} (${Math.round(ms)} ms)`,
    tone: news.some(failed) ? "bad" : news.some(({ rooms }) => rooms > 0) ? "good" : "faint",
  };
}
