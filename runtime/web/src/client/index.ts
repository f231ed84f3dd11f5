// The package's public face; docs/typescript.md is its manual.

export { Client, type ClientEvents, type ClientOptions, type Status } from "./client.js";
export type { Point } from "./geometry.js";
export type { Input } from "./input.js";
export type { Traffic } from "./link.js";
export { GameMap, type Box, type Heights, type MapDescription } from "./map.js";
export type { Match, MatchStats } from "./match.js";
export {
  ServerError,
  type BoardRow,
  type CreateOptions,
  type Emit,
  type JoinOptions,
  type Lobby,
  type ModListing,
  type NodeAddress,
  type Notice,
  type Reloaded,
  type RoomListing,
  type Tags,
  type Travel,
  type Welcome,
} from "./messages.js";
export {
  halfOf,
  moveClient,
  moveFly,
  moveSeek,
  moveWalk,
  type Facing,
  type Motion,
  type MoveParameters,
} from "./movers.js";
export { worldOfPlain, type PlainSnapshot } from "./plain.js";
export type { Field, Fields, FieldType, Kind, Packet, Schema, Setting } from "./schema.js";
export type { Screen, ScreenOptions, Widget } from "./screens.js";
export { avatarIn, type Entity, type Player, type Snapshot, type World } from "./world.js";
