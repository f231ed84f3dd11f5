// A room at one moment, as one player sees it. Entities and players refer to each other by id.

import type { Point } from "./geometry.js";
import type { Fields } from "./schema.js";

export interface Entity extends Point {
  id: number;
  kind: string;
  owner: number | undefined;
  parent: number | undefined;
  vx: number;
  vy: number;
  vz: number;
  yaw: number;
  pitch: number;
  roll: number;
  speed: number;
  radius: number;
  /** Changes when the entity jumps, so that nobody draws it sliding there. */
  teleports: number;
  fields: Fields;
}

export interface Player {
  id: number;
  name: string;
  avatar: number | undefined;
  connected: boolean;
  isBot: boolean;
  fields: Fields;
}

export interface World {
  /** Fractional, between two snapshots. */
  tick: number;
  /** The script's `room.time`, in seconds. */
  time: number;
  entities: ReadonlyMap<number, Entity>;
  players: ReadonlyMap<number, Player>;
  room: Fields;
  /** Where the script wants this player to watch from: an entity's id or a point. */
  camera: number | Point | undefined;
}

/** A world as the server sent it, with what it says of the viewer's inputs. */
export interface Snapshot extends World {
  /** The last input applied, and how many ticks ago. */
  input: number;
  inputAge: number;
  inputsQueued: number;
  /** When not all that changed would fit: the entities that are up to date. */
  fresh?: ReadonlySet<number>;
}

export function avatarIn(world: World, player: number | undefined): Entity | undefined {
  const id = player === undefined ? undefined : world.players.get(player)?.avatar;
  return id === undefined ? undefined : world.entities.get(id);
}
