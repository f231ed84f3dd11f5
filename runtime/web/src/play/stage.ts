// One match on the page. Each frame it reads the controls, lets the client send and predict, and
// draws; what the server says in between becomes effects and words.

import type { Client } from "../client/client.js";
import { bearing } from "../client/geometry.js";
import type { Match } from "../client/match.js";
import { named, type Fields, type Packet, type Schema } from "../client/schema.js";
import type { Datum, EntityDatum } from "../hints/datum.js";
import { kindLook, kindOf, own, table, tables, type EffectLook } from "../hints/looks.js";
import { Scope } from "../hints/scope.js";
import type { Minimap } from "../render/minimap.js";
import { Renderer } from "../render/renderer.js";
import { Screens } from "../screens/screens.js";
import { clientPackets, withSource } from "./choices.js";
import { isTable, padButtonsOf } from "./controls.js";
import { Cursor } from "./cursor.js";
import { Devices, type DeviceListener } from "./devices.js";
import { Feed, isChannel } from "./feed.js";
import type { PadButton } from "./gamepad.js";
import { Media } from "./media.js";
import { Orders, type Draft, type Moment } from "./orders.js";
import { Outbox } from "./outbox.js";
import type { Pointing } from "./pointing.js";
import { flies, steer, type Pointed } from "./steering.js";

export type Panel = "help" | "invitation" | "network" | "scores" | "sound";

const PANEL_KEYS = new Map<string, Panel>([
  ["h", "help"],
  ["n", "network"],
  ["tab", "scores"],
]);
/** Keys that would scroll the page, or be typed into the box that they open. */
const BROWSER_KEYS = ["space", "enter", "up", "down", "left", "right"];
const LONGEST_WAIT_MILLISECONDS = 200;
const LOSS_NOTICE_SECONDS = 12;
const GOOD = "#6ee7c8";
const BAD = "#ff7b7b";

/** After a reload only a text box stays open, and only if its field is still there. */
function typingIn(schema: Schema, draft: Draft | undefined): Draft | undefined {
  const packet = draft && named(schema.packets, draft.packet.name);
  const question = draft && named(packet?.fields, draft.question.name);
  return packet && question?.source === "text" ? { ...draft, packet, question } : undefined;
}

export class Stage implements DeviceListener {
  readonly feed = new Feed();
  readonly panels = new Set<Panel>();
  readonly orders: Orders;
  readonly screens: Screens;
  readonly devices: Devices;
  readonly outbox = new Outbox((name, fields) => this.client.send(name, fields));
  scope: Scope;
  /** Smoothed, for the network overlay. */
  frameSeconds = 1 / 60;
  /** Set when the player has done something that the page should show at once. */
  stirred = false;
  /** A packet comes just ahead of the snapshot that has the newcomer it names, so it waits. */
  private readonly arrivals: { name: string; fields: Fields; at: number }[] = [];
  /** Of the avatar's mover. They wait for the frame that draws what they speak of. */
  private readonly emits: string[] = [];
  private readonly renderer: Renderer;
  private readonly media: Media;
  private readonly cursor: Cursor;
  /** The last touch of the map answered a question, and so is no place to walk to. */
  private answered = false;
  private helpTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly client: Client,
    readonly match: Match,
    canvas: HTMLCanvasElement,
    signal: AbortSignal,
  ) {
    this.renderer = new Renderer(canvas);
    this.media = new Media(client, this.renderer.camera, signal);
    this.devices = new Devices(canvas, this, signal);
    this.cursor = new Cursor(this.devices, this.renderer.camera);
    this.scope = this.look();
    this.screens = new Screens(client, match, () => (this.stirred = true), signal);
    this.orders = new Orders(this.moment(), (name, fields) => {
      const packet = named(match.schema.packets, name);
      if (!packet || !this.outbox.add(packet, fields)) client.send(name, fields);
      this.sendLines();
    });

    // A hidden tab gets no frames, but it gets these.
    client.on("snapshot", () => this.sendLines(), signal);
    client.on(
      "status",
      (status) => status === "online" || this.outbox.dropped(performance.now() / 1000),
      signal,
    );
    client.on("lost", () => this.showDoubtfulLines(), signal);
    client.on(
      "reseated",
      () => {
        const text = "You were away too long and lost your seat, so you have joined as a newcomer.";
        this.feed.toast(text, BAD, LOSS_NOTICE_SECONDS);
        this.showDoubtfulLines();
      },
      signal,
    );
    client.on(
      "packet",
      (packet) => this.arrivals.push({ ...packet, at: performance.now() }),
      signal,
    );
    client.on("emit", ({ name }) => document.hidden || this.emits.push(name), signal);
    client.on("snapshot", () => this.showArrivals(), signal);
    client.on(
      "error",
      (error) => {
        // Pressing faster than a packet's rate is part of playing.
        if (error.code === "rate_limited")
          this.outbox.retry(error.packet, performance.now() / 1000);
        else this.feed.toast(error.message, BAD);
      },
      signal,
    );
    client.on(
      "notice",
      (notice) => {
        this.feed.report(notice);
      },
      signal,
    );
    client.on(
      "reloaded",
      ({ version }) => {
        this.feed.problems = [];
        this.orders.draft = typingIn(match.schema, this.orders.draft);
        this.feed.toast(`Reloaded: version ${version.slice(0, 8)}`, GOOD);
      },
      signal,
    );
  }

  get isTable(): boolean {
    return isTable(this.scope);
  }

  get minimap(): Minimap {
    return this.renderer.minimap;
  }

  frame(seconds: number): void {
    if (performance.now() - (this.arrivals[0]?.at ?? Infinity) > LONGEST_WAIT_MILLISECONDS)
      this.showArrivals();
    this.devices.poll();
    const now = this.moment();
    if (this.devices.modal) this.standStill();
    else this.match.input = steer(this.match.input, now, this.devices, this.pointed(), seconds);
    this.scope = this.look();
    this.media.update(this.scope);
    this.showEmits();
    this.orders.update({ ...now, scope: this.scope });
    if (!this.isTable)
      this.renderer.draw(this.scope, seconds, this.cursor.place && this.orders.aim());
    this.frameSeconds += (seconds - this.frameSeconds) / 20;
  }

  /** Opens the help, and closes it in a while unless the player has done so. */
  showHelp(milliseconds: number): void {
    this.panels.add("help");
    this.helpTimer = setTimeout(() => this.panels.delete("help"), milliseconds);
  }

  toggle(panel: Panel): void {
    if (panel === "help") clearTimeout(this.helpTimer);
    if (!this.panels.delete(panel)) this.panels.add(panel);
  }

  press(bind: string): boolean {
    const { packets = [], input_fields = [] } = this.match.schema;
    const taken = [...packets, ...input_fields].some((each) => each.bind === bind);
    const panel = taken ? undefined : PANEL_KEYS.get(bind);
    this.stirred = true;
    if (this.screens.press(bind)) return true;
    if (this.devices.modal) return false;
    if (panel) {
      this.toggle(panel);
    } else if (bind === "escape") {
      this.orders.draft = undefined;
      this.panels.clear();
    } else {
      this.orders.now = this.moment();
      if (bind === "mouse1") this.turnToClick();
      this.orders.press(bind);
    }
    return taken || BROWSER_KEYS.includes(bind);
  }

  release(bind: string): void {
    if (bind === "tab") this.panels.delete("scores");
    this.orders.now = this.moment();
    this.orders.release(bind);
  }

  abandon(): void {
    this.panels.delete("scores");
    this.orders.abandon();
    // A hidden tab gets no frames, in which to notice that the keys are up.
    this.standStill();
  }

  bindOf(button: PadButton): string | undefined {
    return [...padButtonsOf(this.scope)].find(([, each]) => each === button)?.[0];
  }

  zoom(factor: number): void {
    this.renderer.camera.zoomBy(factor);
  }

  private sendLines(): void {
    if (this.client.isSeated && !this.client.isPaused) this.outbox.flush(performance.now() / 1000);
  }

  private showDoubtfulLines(): void {
    for (const { text } of this.outbox.takeDoubtful())
      this.feed.add("log", { spans: [{ text: `This may not have arrived: ${text}` }], color: BAD });
  }

  private standStill(): void {
    this.match.input = { move: { x: 0, y: 0, z: 0 }, fields: {} };
  }

  /** A finger comes from nowhere, so its shot can't wait for the next frame's aim. */
  private turnToClick(): void {
    const { from, cursor } = this.orders.now.pointing;
    const touched = this.devices.device === "touch" && this.cursor.place !== undefined;
    this.answered = touched && this.orders.draft !== undefined;
    if (touched && this.scope.look.aim !== false) this.match.input = { yaw: bearing(from, cursor) };
  }

  private pointed(): Pointed {
    if (!this.cursor.place) return "nothing";
    const answering = this.answered && this.devices.device === "touch";
    return this.cursor.isPlaced && !answering ? "destination" : "direction";
  }

  private look(): Scope {
    const { match } = this;
    return new Scope({
      schema: match.schema,
      map: match.map,
      world: match.view(),
      me: this.client.player,
    });
  }

  private moment(): Moment {
    return { scope: this.scope, pointing: this.pointing(), time: performance.now() / 1000 };
  }

  private pointing(): Pointing {
    const {
      scope,
      renderer: { camera },
    } = this;
    const avatar = scope.me?.avatar;
    this.cursor.update(avatar?.entity);
    const { x, y } = this.cursor.place ?? { x: camera.width / 2, y: camera.height / 2 };
    const cursor = camera.toWorld(x, y);
    if (!flies(scope)) cursor.z = scope.scene.map.height(cursor.x, cursor.y);

    const { schema } = scope.scene;
    const asked =
      clientPackets(scope).some((packet) => withSource(packet, "target").length > 0) ||
      schema.input_fields?.some((field) => field.source === "target");
    const isTarget = ({ entity }: EntityDatum) => {
      const kind = kindOf(schema, entity);
      return (
        entity.id !== avatar?.raw &&
        kind?.mover !== "ballistic" &&
        (asked === true || (kind?.body ?? "solid") === "solid") &&
        kindLook(kind).shape !== "ring"
      );
    };
    const places = asked || (avatar && flies(scope)) ? this.cursor.targetPlaces() : [];
    const target = places.map((at) => this.renderer.pick(at.x, at.y, isTarget)).find(Boolean);
    return { from: avatar?.entity ?? camera, cursor, target };
  }

  /** Against everyone whom a packet could mean: those drawn, those just gone, those just come. */
  private showArrivals(): void {
    if (this.arrivals.length === 0) return;
    const { scene } = this.look();
    const worlds = [this.match.latest, this.scope.scene.world, scene.world].flatMap(
      (world) => world ?? [],
    );
    const entities = new Map(worlds.flatMap((world) => [...world.entities]));
    const players = new Map(worlds.flatMap((world) => [...world.players]));
    const scope = new Scope({ ...scene, world: { ...scene.world, entities, players } });
    for (const { name, fields } of this.arrivals.splice(0)) {
      const packet = named(this.match.schema.packets, name);
      if (packet) this.show(scope, packet, scope.record(fields, packet.fields));
    }
  }

  /** An emit shows as a packet would, with the avatar for its subject. */
  private showEmits(): void {
    const { scope } = this;
    const avatar = scope.me?.avatar;
    for (const name of this.emits.splice(0)) {
      const { emits } = kindLook(kindOf(scope.scene.schema, avatar?.entity));
      if (avatar) this.show(scope, { name, look: own(table(emits), name) }, avatar);
    }
  }

  private show(scope: Scope, packet: Packet, subject: Datum): void {
    for (const look of tables(packet.look) as EffectLook[]) {
      if (!scope.holds(look.when, subject)) continue;
      this.media.sounds.add(scope, look, packet, subject);
      if (isChannel(look.effect)) {
        const item = {
          spans: scope.spans(look.text ?? "{self}", subject),
          sub: scope.spans(look.sub, subject),
          color: scope.color(look.color, subject),
        };
        this.feed.add(look.effect, item, scope.number(look.seconds, subject));
      } else if (!document.hidden) {
        this.renderer.addEffect(scope, look, packet, subject);
      }
    }
  }
}
