// The match's scoreboard, in a corner and in full, and the stored leaderboards.

import { useEffect, useState } from "preact/hooks";
import type { Client } from "../client/client.js";
import type { BoardRow } from "../client/messages.js";
import { named, type Field, type Schema } from "../client/schema.js";
import { memberOf, type Datum, type PlayerDatum } from "../hints/datum.js";
import { isShowing, readingOf } from "../hints/gauge.js";
import {
  finite,
  labelOf,
  modeLook,
  shown,
  humanized,
  table,
  tables,
  word,
} from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { Words } from "./words.js";

const CORNER_ROWS = 6;
const FULL_ROWS = 14;
const BOARD_ROWS = 5;
/** A score reaches its board only with its room's next checkpoint. */
const BOARD_MILLISECONDS = 3000;

function columnsOf({ player_fields, kinds = [] }: Schema): Field[] {
  const fields = [...(player_fields ?? []), ...kinds.flatMap((kind) => kind.fields ?? [])];
  return shown(fields, "score").filter(
    (field, index, all) => all.findIndex((other) => other.name === field.name) === index,
  );
}

/** A column is the player's field, or else their avatar's. */
function fieldOwner(scope: Scope, player: PlayerDatum, name: string): Datum {
  return named(scope.scene.schema.player_fields, name) ? player : player.avatar;
}

function rankedBy(scope: Scope): string | undefined {
  return word(table(scope.look.scoreboard).sort) ?? columnsOf(scope.scene.schema)[0]?.name;
}

/** The leaders, and the viewer wherever they are. */
function standings(
  scope: Scope,
  count: number,
  bySide: boolean,
): { player: PlayerDatum; rank: number }[] {
  const name = rankedBy(scope) ?? "";
  const lowWins = table(scope.look.scoreboard).order === "low";
  const score = (player: PlayerDatum) => {
    const value = finite(memberOf(fieldOwner(scope, player, name), name));
    // Whoever has no time yet is last.
    return lowWins ? -(value ?? Number.MAX_VALUE) : (value ?? 0);
  };
  const rows = scope
    .players()
    .sort((a, b) => score(b) - score(a) || a.raw - b.raw)
    .map((player, index) => ({ player, rank: index + 1 }));
  const mine = rows.find((row) => row.player.raw === scope.scene.me);
  const leaders =
    mine && mine.rank > count ? [...rows.slice(0, count - 1), mine] : rows.slice(0, count);
  return bySide
    ? leaders.sort((a, b) => (scope.side(a.player) ?? "").localeCompare(scope.side(b.player) ?? ""))
    : leaders;
}

export function opensByItself(scope: Scope): boolean {
  const { when } = table(scope.look.scoreboard);
  return when !== undefined && scope.me !== undefined && scope.holds(when, scope.me);
}

/** For a phone, which has no room for the corner's board. The room's own scores matter more. */
export function OwnScore({ scope }: { scope: Scope }) {
  const { schema } = scope.scene;
  const field = named(columnsOf(schema), rankedBy(scope) ?? "");
  if (!field || !scope.me || shown(schema.room_fields, "score").length > 0) return null;
  const subject = fieldOwner(scope, scope.me, field.name);
  if (!subject || !isShowing(scope, field, subject)) return null;
  return (
    <div class="chip own-score">
      <h3>{labelOf(field)}</h3>
      <strong>
        <Words spans={readingOf(scope, field, subject)} />
      </strong>
    </div>
  );
}

export function Scoreboard({ scope, full }: { scope: Scope; full: boolean }) {
  const all = columnsOf(scope.scene.schema);
  const columns = full ? all : all.filter((field) => field.name === rankedBy(scope));
  const rows = standings(scope, full ? FULL_ROWS : CORNER_ROWS, full);
  const others = scope.scene.world.players.size - rows.length;
  return (
    <table class="scoreboard">
      <thead>
        <tr>
          <th colSpan={2}>
            {others > 0 ? `${scope.scene.world.players.size} players` : "Players"}
          </th>
          {columns.map((field) => (
            <th class="number">{labelOf(field)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ player, rank }, index) => (
          <tr
            key={player.raw}
            data-me={player.raw === scope.scene.me}
            data-new-side={
              full && index > 0 && scope.side(player) !== scope.side(rows[index - 1]?.player)
            }
          >
            <td class="rank">{rank}</td>
            <td class="clip">
              <bdi class="name" style={{ color: scope.playerColor(player) }}>
                {player.text()}
              </bdi>{" "}
              {full && player.player.isBot && <span class="tag">bot</span>}
              {!player.player.connected && !player.player.isBot && <span class="tag">away</span>}
            </td>
            {columns.map((field) => {
              const subject = fieldOwner(scope, player, field.name);
              return (
                <td class="number">
                  {isShowing(scope, field, subject) && (
                    <Words spans={readingOf(scope, field, subject)} />
                  )}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Leaderboard({
  client,
  mode,
  board,
  label,
}: {
  client: Client;
  mode: string;
  board: string;
  label: string;
}) {
  const [rows, setRows] = useState<BoardRow[]>([]);
  useEffect(() => {
    // A board that can't be read just now is left off the page, like an empty one.
    const read = () => {
      client.leaderboard(mode, board, BOARD_ROWS).then(setRows, () => undefined);
    };
    read();
    const timer = setInterval(read, BOARD_MILLISECONDS);
    return () => {
      clearInterval(timer);
    };
  }, [client, mode, board]);
  if (rows.length === 0) return null;
  return (
    <table class="scoreboard leaderboard">
      <thead>
        <tr>
          <th colSpan={3}>{label}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr data-me={row.player === client.player}>
            <td class="rank">{index + 1}</td>
            <td class="clip">
              <bdi>{row.name}</bdi>
            </td>
            <td class="number">{row.score}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Leaderboards({ client, schema }: { client: Client; schema: Schema }) {
  return (
    <>
      {tables(modeLook(schema).leaderboards).map(({ board, label }) => (
        <Leaderboard
          key={`${schema.mode} ${String(board)}`}
          client={client}
          mode={schema.mode}
          board={String(board)}
          label={word(label) ?? humanized(String(board))}
        />
      ))}
    </>
  );
}
