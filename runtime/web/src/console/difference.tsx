// What changed between two versions of a mode.

import { useEffect, useRef, useState } from "preact/hooks";
import { usePoll, type Mode } from "./api.js";
import { loadEditor, plain } from "./documents.js";
import { date } from "./widgets.js";

export const differenceLink = (mode: string) => `#/versions/${encodeURIComponent(mode)}`;

export function Difference({
  file,
  before,
  after,
}: {
  file: string;
  before: string;
  after: string;
}) {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const shown = loadEditor().then(
      ({ showDifference }) =>
        host.current && showDifference(host.current, file, plain(before), plain(after)),
    );
    return () => void shown.then((remove) => remove?.());
  }, [file, before, after]);
  return <div class="difference" ref={host} />;
}

function Changes({ mode, from, to }: { mode: string; from: string; to: string }) {
  const useFiles = (version: string) =>
    usePoll<{ files: Record<string, string | undefined> }>(
      `modes/${encodeURIComponent(mode)}/sources?version=${version}`,
      10_000,
    );
  const [older, newer] = [useFiles(from), useFiles(to)];
  const [before, after] = [older.data?.files, newer.data?.files];
  if (!before || !after) return <p class="bad">{older.error ?? newer.error}</p>;
  const changed = Object.keys({ ...before, ...after }).filter(
    (file) => before[file] !== after[file],
  );
  return (
    <>
      {changed.length === 0 && <p class="faint">Their files are the same.</p>}
      {changed.map((file) => (
        <section key={file} class="panel stack" aria-label={file}>
          <h2>
            {file} {before[file] === undefined && <span class="tag good">new</span>}
            {after[file] === undefined && <span class="tag bad">gone</span>}
          </h2>
          <Difference file={file} before={before[file] ?? ""} after={after[file] ?? ""} />
        </section>
      ))}
    </>
  );
}

export function VersionsPage({ name }: { name: string }) {
  const modes = usePoll<{ modes: Mode[] }>("modes").data?.modes;
  const versions = modes?.find(({ mode }) => mode === name)?.versions ?? [];
  const [chosen, setChosen] = useState<{ From?: string; To?: string }>({});
  const ends = { From: (versions[1] ?? versions[0])?.version, To: versions[0]?.version, ...chosen };
  return (
    <>
      <header class="row">
        <h1 class="grow title">Versions of {name}</h1>
        {(["From", "To"] as const).map((end) => (
          <label>
            {end}{" "}
            <select
              value={ends[end]}
              onChange={(event) => setChosen({ ...chosen, [end]: event.currentTarget.value })}
            >
              {versions.map(({ version, time, live }) => (
                <option value={version}>
                  {version.slice(0, 8)}, {live ? "live" : date(time)}
                </option>
              ))}
            </select>
          </label>
        ))}
      </header>
      {ends.From && ends.To ? (
        <Changes mode={name} from={ends.From} to={ends.To} />
      ) : (
        modes && <p class="faint">It has no versions of its own.</p>
      )}
    </>
  );
}
