// Turns presses and clicks into the mode's packets. A packet that needs more from the player waits
// as the draft, while the page asks for it.

import { clamp, mix } from "../client/geometry.js";
import { defaultsOf, fit, type Field, type Fields, type Packet } from "../client/schema.js";
import { rawOf } from "../hints/datum.js";
import { fieldLook, table } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import type { Aim } from "../render/renderer.js";
import {
  canSend,
  chatPacket,
  clientPackets,
  draftDatum,
  listPath,
  nextQuestion,
  optionsOf,
  sharesList,
  withSource,
} from "./choices.js";
import { pointedValues, type Pointing } from "./pointing.js";

export interface Draft {
  packet: Packet;
  values: Fields;
  question: Field;
}

/** The page as it is now. Time is in seconds. */
export interface Moment {
  scope: Scope;
  pointing: Pointing;
  time: number;
}

/** A held bind repeats a little slower than the packet's rate, so that jitter doesn't trip it. */
const RATE_MARGIN = 1.08;
const UNCAPPED_REPEATS_PER_SECOND = 10;

/** A key's preview shows while it is down, since the cursor can't wear every key's at once. */
function waitsForRelease(packet: Packet): boolean {
  const { preview, hold } = table(packet.look);
  const previewed = preview !== undefined && hold !== true && !packet.bind?.startsWith("mouse");
  return previewed || withSource(packet, "charge").length > 0;
}

export class Orders {
  draft: Draft | undefined;
  /** An item of a list that several packets choose from, waiting for the button of one. */
  private picked: { packet: Packet; index: number; list: string } | undefined;
  /** Each is by packet name. */
  private readonly selections = new Map<string, Fields>();
  private readonly heldSince = new Map<string, number>();
  private readonly sentAt = new Map<string, number>();

  constructor(
    public now: Moment,
    private readonly send: (name: string, fields: Fields) => void,
  ) {}

  /** Once a frame. */
  update(now: Moment): void {
    this.now = now;
    if (this.draft && !canSend(now.scope, this.draft.packet)) this.draft = undefined;
    // Once the list has changed, its place may hold another item.
    if (this.picked && this.picked.list !== this.listOf(this.picked.packet))
      this.picked = undefined;
    for (const packet of this.held()) {
      const wait = RATE_MARGIN / (packet.rate ?? UNCAPPED_REPEATS_PER_SECOND);
      const due = now.time - (this.sentAt.get(packet.name) ?? -Infinity) >= wait;
      if (table(packet.look).hold === true && due) this.trigger(packet);
    }
  }

  press(bind: string): void {
    const { scope, pointing, time } = this.now;
    const { draft } = this;
    if (draft && bind === "mouse2") {
      this.draft = undefined;
    } else if (
      draft &&
      bind === "mouse1" &&
      draft.question.source !== "choice" &&
      draft.question.source !== "text"
    ) {
      if (draft.question.source === "target" && !pointing.target) return;
      this.continue(draft.packet, {
        ...draft.values,
        ...pointedValues(draft.packet.fields, pointing),
      });
    } else if (!this.pressOption(bind)) {
      const bound = clientPackets(scope).filter(
        (packet) => packet.bind === bind || (bind === "enter" && packet === chatPacket(scope)),
      );
      for (const packet of bound) {
        this.heldSince.set(packet.name, time);
        if (!waitsForRelease(packet) && table(packet.look).hold !== true) this.trigger(packet);
      }
      this.update(this.now);
    }
  }

  release(bind: string): void {
    for (const packet of this.held()) {
      if ((packet.bind ?? "enter") !== bind) continue;
      if (waitsForRelease(packet)) this.trigger(packet);
      this.heldSince.delete(packet.name);
    }
  }

  /** Lets go of every bind, and sends nothing. */
  abandon(): void {
    this.heldSince.clear();
  }

  /** A click on the packet's button. */
  begin(packet: Packet): void {
    if (this.draft?.packet === packet) this.draft = undefined;
    else this.continue(packet, { ...this.selection(packet), ...this.charged(packet) });
  }

  /** The player's choice, or text, for a field. */
  answer(packet: Packet, field: Field, value: unknown): void {
    if (this.draft?.packet === packet && this.draft.question === field) {
      this.continue(packet, { ...this.draft.values, [field.name]: value });
    } else if (sharesList(this.now.scope, packet)) {
      const index = optionsOf(this.now.scope, field).findIndex((option) => option.value === value);
      const again = this.selection(packet)[field.name] === value;
      this.picked = again ? undefined : { packet, index, list: this.listOf(packet) };
    } else if (packet.bind === undefined) {
      this.continue(packet, { [field.name]: value });
    } else {
      this.selections.set(packet.name, { [field.name]: value });
    }
  }

  /** What is chosen for the packet so far. A bound one starts with its first option. */
  selection(packet: Packet): Fields {
    if (this.draft?.packet === packet) return this.draft.values;
    if (sharesList(this.now.scope, packet)) return this.pickedFor(packet);
    const [field] = packet.bind === undefined ? [] : withSource(packet, "choice");
    const first = field && optionsOf(this.now.scope, field)[0];
    return this.selections.get(packet.name) ?? (first ? { [field.name]: first.value } : {});
  }

  aim(): Aim {
    const { scope, pointing } = this.now;
    const isAimed = (packet: Packet) =>
      packet.bind !== undefined && (!waitsForRelease(packet) || this.heldSince.has(packet.name));
    const previews = (this.draft ? [this.draft.packet] : clientPackets(scope).filter(isAimed))
      .filter((packet) => canSend(scope, packet))
      .map((packet) => ({
        look: table(packet.look),
        subject: draftDatum(scope, packet, this.filled(packet)),
      }));
    const charges = this.held().flatMap((packet) =>
      canSend(scope, packet)
        ? withSource(packet, "charge").map((field) => this.charge(packet, field))
        : [],
    );
    return { cursor: pointing.cursor, target: pointing.target?.raw, charge: charges[0], previews };
  }

  private listOf(packet: Packet): string {
    const { scope } = this.now;
    return JSON.stringify(rawOf(scope.path(listPath(packet) ?? "", scope.me)) ?? []);
  }

  private pickedFor(packet: Packet): Fields {
    const [field] = withSource(packet, "choice");
    if (!field || this.picked?.list !== this.listOf(packet)) return {};
    const option = optionsOf(this.now.scope, field)[this.picked.index];
    return option?.enabled ? { [field.name]: option.value } : {};
  }

  private held(): Packet[] {
    return clientPackets(this.now.scope).filter((packet) => this.heldSince.has(packet.name));
  }

  private pressOption(bind: string): boolean {
    const { scope } = this.now;
    const open = clientPackets(scope).map((packet) => ({
      packet,
      question: withSource(packet, "choice")[0],
    }));
    for (const { packet, question } of this.draft ? [this.draft, ...open] : open) {
      const option =
        question?.source === "choice" &&
        optionsOf(scope, question).find((each) => each.bind === bind);
      if (!option || !option.enabled || !canSend(scope, packet)) continue;
      this.answer(packet, question, option.value);
      return true;
    }
    return false;
  }

  private charge(packet: Packet, field: Field): number {
    const { scope, time } = this.now;
    const seconds = scope.number(fieldLook(field).seconds, scope.me) ?? 1;
    return clamp((time - (this.heldSince.get(packet.name) ?? -Infinity)) / seconds || 0, 0, 1);
  }

  private charged(packet: Packet): Fields {
    const value = (field: Field) =>
      fit(field, mix(field.min ?? 0, field.max ?? 1, this.charge(packet, field)));
    return Object.fromEntries(
      withSource(packet, "charge").map((field) => [field.name, value(field)]),
    );
  }

  private filled(packet: Packet): Fields {
    return {
      ...this.selection(packet),
      ...this.charged(packet),
      ...pointedValues(packet.fields, this.now.pointing),
    };
  }

  private trigger(packet: Packet): void {
    const aimless =
      withSource(packet, "target").some((field) => !field.optional) && !this.now.pointing.target;
    if (!aimless) this.continue(packet, this.filled(packet));
  }

  private continue(packet: Packet, values: Fields): void {
    const { scope, time } = this.now;
    if (!canSend(scope, packet)) return;
    const question = nextQuestion(scope, packet, values);
    if (question) {
      this.draft = { packet, values, question };
      return;
    }
    if (this.draft?.packet === packet) this.draft = undefined;
    if (sharesList(scope, packet)) this.picked = undefined;
    this.sentAt.set(packet.name, time);
    this.send(packet.name, { ...defaultsOf(packet.fields), ...values });
  }
}
