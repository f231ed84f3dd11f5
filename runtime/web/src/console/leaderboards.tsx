import { useState } from "preact/hooks";
import type { BoardRow } from "../client/messages.js";
import { usePoll } from "./api.js";
import { Table } from "./widgets.js";

const LENGTHS = [10, 100, 1000];

/** A sum of fractions would otherwise show as 0.30000000000000004. */
const SCORE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 6 });

function Leaderboard({ mode, board, count }: { mode: string; board: string; count: number }) {
  const { data, error } = usePoll<{ rows: BoardRow[] }>(
    `leaderboards/${encodeURIComponent(mode)}?board=${encodeURIComponent(board)}&count=${count}`,
    5000,
  );
  return (
    <section class="panel stack" aria-label={`${mode}: ${board}`}>
      <div class="row">
        <h2>{board}</h2>
        <span class="faint">{mode}</span>
      </div>
      {error && <p class="alert">{error}</p>}
      <Table
        rows={data?.rows}
        identity={(row) => row.player}
        empty="It has no scores."
        columns={{
          Rank: (row) => row.rank,
          Name: (row) => <bdi>{row.name}</bdi>,
          "#Id": (row) => <span class="faint">{row.player}</span>,
          "#Score": (row) => SCORE.format(row.score),
        }}
      />
    </section>
  );
}

export function LeaderboardsPage() {
  const [count, setCount] = useState(10);
  const { data, error } = usePoll<{ leaderboards: { mode: string; board: string }[] }>(
    "leaderboards",
    5000,
  );
  return (
    <>
      <header class="row">
        <h1 class="grow">Leaderboards</h1>
        <select
          aria-label="Rows"
          value={count}
          onChange={(event) => setCount(Number(event.currentTarget.value))}
        >
          {LENGTHS.map((length) => (
            <option value={length}>Top {length}</option>
          ))}
        </select>
      </header>
      {error && <p class="alert">{error}</p>}
      {data?.leaderboards.length === 0 && <p class="faint">No script has submitted a score.</p>}
      <div class="boards">
        {data?.leaderboards.map((each) => (
          <Leaderboard key={`${each.mode} ${each.board}`} count={count} {...each} />
        ))}
      </div>
    </>
  );
}
