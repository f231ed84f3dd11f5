// A player's connection: identity, the lobby, and a seat that is followed across drops, restarts
// and moves to another node.

import { core } from "./core.js";
import { Emitter } from "./emitter.js";
import { Link, now, type Traffic } from "./link.js";
import { Match, type Line } from "./match.js";
import {
  PROTOCOL_VERSION,
  ServerError,
  type Admission,
  type BoardRow,
  type CreateOptions,
  type Emit,
  type Joined,
  type JoinOptions,
  type Left,
  type Lobby,
  type NodeAddress,
  type Notice,
  type Redirect,
  type Reloaded,
  type Tags,
  type Travel,
  type Welcome,
} from "./messages.js";
import { named, type Fields } from "./schema.js";
import type { Screen } from "./screens.js";
import type { Snapshot } from "./world.js";

export interface ClientOptions {
  name: string;
  /** From an earlier `welcome`, to be the same player. */
  key?: string;
  /** A JWT from the studio's backend, or a function that is asked for one before each dial. */
  token?: string | (() => string | Promise<string>);
  /** A token's first login takes over the player of `key`, with their progress. */
  link?: boolean;
  /** To be sent scripts' errors by a server on another machine. */
  adminToken?: string;
  /** How long to go on dialling a server that doesn't answer. The default is 60. */
  retrySeconds?: number;
}

export type Status = "connecting" | "online" | "reconnecting" | "closed";

export interface ClientEvents {
  status: Status;
  welcome: Welcome;
  /** Also when a seat is resumed, with the same Match if it is the same room. */
  joined: Match;
  /**
   * `asked` is false after a kick, a closed room or a lost seat. With `travel`, a script is sending
   * you on: `joined` follows, or else a `left` of that room.
   */
  left: { room: string; reason: string; asked: boolean; travel?: Travel };
  snapshot: Snapshot;
  /** One of the mode's own. */
  packet: { name: string; fields: Fields };
  /** From your avatar's Lua mover, as soon as it is predicted, and once. */
  emit: Emit;
  /** All that are showing, after a change. They are `match.screens`. */
  screens: readonly Screen[];
  /** After a resume: some reliable packets, in either direction, may have been lost. */
  lost: undefined;
  /** The seat was given up during a drop, so you are in the same room again as a newcomer. */
  reseated: undefined;
  reloaded: Reloaded;
  notice: Notice;
  /** A refusal that no promise was waiting for. */
  error: ServerError;
}

interface Request {
  name: string;
  fields: object;
  answer: string;
  /** The client made it to follow its seat, so a seat in any room settles it. */
  follows: boolean;
  resolve(answer: unknown): void;
  reject(error: ServerError): void;
}

const RETRY_SECONDS = 60;
/** How long after `welcome` a held seat may take to come back: longer while a node is replaced. */
const RESUME_SECONDS = { alone: 2, cluster: 12 };
const FINAL_CODES = ["replaced", "kicked", "banned", "bad_version", "bad_token"];
const PASSING_CODES = ["unavailable", "overloaded", "rate_limited", "timeout"];

export class Client extends Emitter<ClientEvents> {
  status: Status = "connecting";
  /** Why it closed, unless that was `close`. */
  failure: ServerError | undefined;
  name: string;
  player: number | undefined;
  key: string | undefined;
  match: Match | undefined;
  /** Between two rooms, where to. */
  travel: Travel | undefined;
  private readonly link: Link;
  /** Oldest first. They are sent, or sent again, after each `welcome`. */
  private requests: Request[] = [];
  /** What got us into the room, for getting in again. */
  private admission: Admission = {};
  private redirectedTo: string | undefined;
  private offlineSince = now();
  /** This connection has had `joined`. Until then, the match keeps its packets for the resume. */
  private seated = false;
  private resuming: ReturnType<typeof setTimeout> | undefined;
  private ticker: ReturnType<typeof setInterval> | undefined;

  /** Dials at once, and keeps trying. `address` looks like `ws://127.0.0.1:7780/ws`. */
  constructor(
    address: string,
    private readonly options: ClientOptions,
  ) {
    super();
    // If a page's content policy forbids WebAssembly, this says so now, and not in mid-join.
    core();
    this.name = options.name;
    this.key = options.key;
    let token: string | undefined;
    this.link = new Link(address, {
      prepare: async () => {
        token = typeof options.token === "function" ? await options.token() : options.token;
      },
      opened: () => {
        this.link.send("hello", {
          version: PROTOCOL_VERSION,
          name: this.name,
          key: this.key,
          token,
          link: options.link,
          admin_token: options.adminToken,
          snapshots: "delta",
          parts: true,
          resume: true,
          redial: this.status === "reconnecting" && this.player !== undefined,
        });
      },
      received: (name, body, message) => this.receive(name, body, message),
      dropped: () => this.dropped(),
    });
  }

  /** A client that has been welcomed. Fails if the first try does. */
  static async connect(address: string, options: ClientOptions): Promise<Client> {
    const client = new Client(address, options);
    if ((await client.once("status")) === "online") return client;
    client.close();
    throw (
      client.failure ?? new ServerError("disconnected", `no Moontick server answers at ${address}`)
    );
  }

  /** With `tags`, only the rooms that have them all. */
  listRooms(tags?: Tags): Promise<Lobby> {
    return this.request("list_rooms", { tags }, "rooms");
  }

  createRoom(options: CreateOptions): Promise<Match> {
    return this.request("create_room", options, "joined");
  }

  joinRoom(options: JoinOptions): Promise<Match> {
    return this.request("join_room", options, "joined");
  }

  leaveRoom(): void {
    if (!this.match) return;
    // It ends here and now. If the line is down, the server hears of it once it is back.
    this.request("leave_room", {}, "left").catch(() => undefined);
    this.left("left", true);
  }

  async leaderboard(
    mode: string,
    board: string,
    count?: number,
    around?: number,
  ): Promise<BoardRow[]> {
    return (
      await this.request<{ rows: BoardRow[] }>(
        "mt.leaderboard",
        { mode, board, count, around },
        "mt.board",
      )
    ).rows;
  }

  /** One of the mode's packets. During a drop, a reliable one waits for the resume. */
  send(name: string, fields: Fields = {}): void {
    if (!this.match)
      throw new ServerError("not_in_room", `join a room before sending "${name}"`, name);
    this.match.send(name, fields);
  }

  /** A name is given in `hello`, so this connects again. Requests wait for that. */
  rename(name: string): void {
    if (name === this.name || this.status === "closed") return;
    this.name = name;
    this.match?.flush();
    this.goOffline("connecting");
    this.link.redial();
  }

  /** False from a drop until the seat has been resumed. */
  get isSeated(): boolean {
    return this.seated && this.match !== undefined;
  }

  /** The server says that the room's clock stands still. It is asked once a second. */
  get isPaused(): boolean {
    return this.isSeated && this.link.paused;
  }

  /** The cluster's other nodes, which are tried if this one stops answering. */
  peers(): readonly NodeAddress[] {
    return this.link.peers;
  }

  /** Of the WebSocket in use, which is another node's after a redirect. */
  get address(): string {
    return this.link.address;
  }

  traffic(): Traffic {
    return this.link.traffic;
  }

  /** The seat stays held for a while, for a later Client with the same key. */
  close(): void {
    this.match?.flush();
    this.match?.end();
    this.link.close();
    clearInterval(this.ticker);
    this.goOffline("closed");
    for (const request of this.requests.splice(0)) request.reject(this.closedError());
  }

  private closedError(): ServerError {
    return this.failure ?? new ServerError("disconnected", "the client is closed");
  }

  private request<Answer>(
    name: string,
    fields: object,
    answer: string,
    follows = false,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.status === "closed") throw this.closedError();
      if (answer === "joined" || answer === "left") this.match?.flush();
      if (this.status === "online") this.link.send(name, fields);
      this.requests.push({ name, fields, answer, follows, resolve, reject });
    });
  }

  private take(matches: (request: Request) => boolean): Request | undefined {
    const index = this.requests.findIndex(matches);
    return index < 0 ? undefined : this.requests.splice(index, 1)[0];
  }

  private setStatus(status: Status): void {
    if (status === this.status || this.status === "closed") return;
    this.status = status;
    this.emit("status", status);
  }

  private goOffline(status: Status): void {
    clearTimeout(this.resuming);
    this.seated = false;
    if (this.status === "online") this.offlineSince = now();
    this.setStatus(status);
  }

  private fail(failure: ServerError): void {
    this.failure = failure;
    this.close();
  }

  private dropped(): void {
    this.goOffline("reconnecting");
    const { retrySeconds = RETRY_SECONDS } = this.options;
    if (now() - this.offlineSince >= retrySeconds)
      this.fail(new ServerError("disconnected", "the server doesn't answer"));
  }

  private receive(name: unknown, body: unknown, message: Uint8Array): void {
    const { match } = this;
    if (match && name !== "joined" && !this.giveTo(match, name, body, message)) return;
    switch (name) {
      case "welcome":
        this.welcomed(body as Welcome);
        break;
      case "joined":
        this.joined(body as Joined, message);
        break;
      case "redirect":
        this.redirected(body as Redirect);
        break;
      case "error":
        this.refused(body as ServerError);
        break;
      case "mt.peers":
        this.link.peers = (body as { peers: NodeAddress[] }).peers;
        break;
      case "mt.lost":
        this.emit("lost", undefined);
        break;
      case "mt.notice":
        this.emit("notice", body as Notice);
        break;
      case "reloaded":
        if (match) this.emit("reloaded", body as Reloaded);
        break;
      case "left":
        this.sentAway(body as Left);
        break;
      default: {
        const request = this.take(({ answer }) => answer === name);
        if (request) request.resolve(body);
        else if (typeof name === "string" && named(match?.schema.packets, name))
          this.emit("packet", { name, fields: body as Fields });
      }
    }
  }

  /** False if the message is done with. */
  private giveTo(match: Match, name: unknown, body: unknown, message: Uint8Array): boolean {
    const { screens } = match;
    const news = match.receive(name, body, message);
    if (match.screens !== screens) this.emit("screens", match.screens);
    if (news === "snapshot" && match.latest) this.emit("snapshot", match.latest);
    if (news === "unplayable") this.fail(match.failure());
    if (news === "damaged") {
      const failure = match.failure();
      // The copy of the world is half changed. Resuming starts an epoch, and a clean one.
      this.link.drop();
      this.emit("error", failure);
    }
    return news === "message";
  }

  private welcomed(welcome: Welcome): void {
    // A server that has lost its data gives a new identity, and the match was the old one's.
    if (welcome.player !== this.player) this.left("the server has forgotten this match", false);
    this.player = welcome.player;
    // A token's player has no key, and the guest's must outlast the login.
    if (welcome.key) this.key = welcome.key;
    this.link.peers = welcome.peers ?? [];
    this.link.settle();
    const room = this.redirectedTo;
    this.redirectedTo = undefined;
    for (const request of this.requests) {
      if (room && request.answer === "joined") {
        const { password, data, tags } = request.fields as JoinOptions;
        Object.assign(request, { name: "join_room", fields: { room, password, data, tags } });
      }
      this.link.send(request.name, request.fields);
    }
    const seat = room ?? this.match?.room ?? this.travel?.room;
    const wait = room ? 0 : welcome.peers ? RESUME_SECONDS.cluster : RESUME_SECONDS.alone;
    if (seat && !this.requests.some(({ answer }) => answer === "joined")) {
      this.resuming = setTimeout(() => this.rejoin(seat), wait * 1000);
    }
    this.emit("welcome", welcome);
    this.setStatus("online");
  }

  /** The seat did not come back unasked, but the room may still be there. */
  private rejoin(room: string): void {
    this.request("join_room", { room, ...this.admission }, "joined", true).catch(
      (error: unknown) => {
        if (this.status !== "closed") this.left((error as Error).message, false);
      },
    );
  }

  private joined(joined: Joined, message: Uint8Array): void {
    // A seat that was given up while the line was down comes back just ahead of its `left`.
    if (this.requests.some(({ answer }) => answer === "left")) return;
    clearTimeout(this.resuming);
    // What is still waiting belongs to the old connection. The resume sends it again, in its place.
    if (!this.seated) this.match?.flush();
    this.seated = true;
    this.travel = undefined;
    const reseated = this.match?.room === joined.room && joined.resume?.held === false;
    if (this.match?.room !== joined.room) {
      this.match?.end();
      this.match = new Match(joined, this.player ?? 0, this.line());
      this.link.paused = false;
    }
    const { match } = this;
    if (!this.giveTo(match, "joined", joined, message)) return;
    clearInterval(this.ticker);
    this.ticker = setInterval(() => match.update(), 500 / joined.tick_rate);

    const request = this.take(
      ({ answer, fields, follows }) => answer === "joined" && (follows || isFor(fields, joined)),
    );
    const { password, data } = (request?.fields ?? this.admission) as Admission;
    this.admission = { password, data };
    request?.resolve(match);
    this.emit("joined", match);
    if (reseated) this.emit("reseated", undefined);
  }

  private line(): Line {
    return {
      ordered: true,
      now,
      roundTrip: () => this.link.traffic.roundTrip,
      send: (message) => {
        if (this.status === "online" && this.seated) this.link.sendPacked(message);
      },
      emitted: (emit) => this.emit("emit", emit),
    };
  }

  private sentAway({ reason, travel }: Left): void {
    const request = this.take(({ answer }) => answer === "left");
    if (request) request.resolve(undefined);
    else this.left(reason, false, travel);
    if (travel) this.admission = {};
  }

  private left(reason: string, asked: boolean, travel?: Travel): void {
    const room = this.match?.room ?? this.travel?.room;
    this.travel = travel;
    clearTimeout(this.resuming);
    clearInterval(this.ticker);
    this.match?.end();
    this.match = undefined;
    if (room !== undefined) this.emit("left", { room, reason, asked, ...(travel && { travel }) });
  }

  private redirected(redirect: Redirect): void {
    this.redirectedTo = redirect.room || undefined;
    this.goOffline("connecting");
    this.link.redial(redirect);
  }

  private refused({ code, message, packet }: ServerError): void {
    const error = new ServerError(code, message, packet);
    const request = this.take(({ name }) => name === packet);
    if (request) request.reject(error);
    if (FINAL_CODES.includes(code) || (packet === "hello" && !PASSING_CODES.includes(code)))
      this.fail(error);
    else if (packet === "hello") this.link.drop();
    // Pings and inputs that were on their way when a seat or a line was lost are nobody's fault.
    else if (!request && packet !== "mt.ping" && !(code === "not_in_room" && !this.match))
      this.emit("error", error);
  }
}

/** A held seat resumes unasked, and must not pass for the answer to a request for another room. */
function isFor(request: { room?: string; mode?: string }, { room, schema }: Joined): boolean {
  return request.room === undefined ? request.mode === schema.mode : request.room === room;
}
