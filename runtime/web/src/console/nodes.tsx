import { counted } from "../ui/parts.js";
import { useApi, usePoll } from "./api.js";
import { Action, Table, Version } from "./widgets.js";

interface Node {
  node: string;
  name: string;
  self: boolean;
  host: string;
  http_port: number;
  version: string;
  scripts: string;
  modes: Record<string, string | undefined>;
  rooms: number;
  players: number;
  draining: boolean;
  silent: boolean;
}

/** The modes in which a node's scripts are not this one's. */
function differences(node: Node, own: Node): string[] {
  return Object.keys({ ...node.modes, ...own.modes }).filter(
    (mode) => node.modes[mode] !== own.modes[mode],
  );
}

/** A drained node may be drained again while it has rooms that no other node would take. */
function Drain({ node }: { node: Node }) {
  const api = useApi();
  const report = ({ moved, left }: { moved: number; left: number }) =>
    api.tell(
      `Moved ${counted(moved, "room")}. ${left > 0 ? `${counted(left, "room")} could not move.` : "This node is empty."}`,
      left > 0 ? "bad" : "good",
    );
  return (
    <>
      {node.draining && (
        <Action
          method="DELETE"
          path="drain"
          onDone={() => api.tell("This node takes rooms again.")}
        >
          Take rooms again
        </Action>
      )}
      {(!node.draining || node.rooms > 0) && (
        <Action
          class="danger"
          path="drain"
          confirm="Move this node's rooms to the others, and take no more?"
          onDone={report}
        >
          Drain this node
        </Action>
      )}
    </>
  );
}

export function NodesPage() {
  const { data, error } = usePoll<{ cluster: boolean; nodes: Node[] }>("nodes", 2000);
  const setAside = usePoll<{ rooms: { room: string; mode: string; reason: string }[] }>(
    "set-aside",
    10000,
  ).data?.rooms;
  const own = data?.nodes.find((node) => node.self);
  return (
    <>
      <header class="row">
        <h1 class="grow">Nodes</h1>
        {data?.cluster && own && <Drain node={own} />}
      </header>
      {error && <p class="alert">{error}</p>}
      <section class="panel">
        <Table
          rows={data?.nodes}
          identity={(node) => node.node}
          empty="No node has reported."
          columns={{
            Node: (node) => (
              <span class="row">
                {node.name || node.node}
                {node.self && <span class="tag good">this one</span>}
                {node.draining && <span class="tag">draining</span>}
                {node.silent && <span class="tag bad">silent</span>}
              </span>
            ),
            Address: (node) => `${node.host}:${node.http_port}`,
            Moontick: (node) => node.version,
            Scripts: (node) => (
              <span class="row">
                <Version of={node.scripts} />
                {own &&
                  differences(node, own).map((mode) => (
                    <span class="tag bad">
                      {mode} <Version of={node.modes[mode] ?? null} />
                    </span>
                  ))}
              </span>
            ),
            "#Rooms": (node) => node.rooms,
            "#Players": (node) => node.players,
          }}
        />
      </section>
      <section class="panel stack">
        <h2>Rooms set aside</h2>
        <Table
          rows={setAside}
          identity={(each) => each.room}
          empty="No room has failed to restore."
          columns={{
            Room: (each) => each.room,
            Mode: (each) => each.mode,
            Why: (each) => each.reason,
          }}
        />
      </section>
    </>
  );
}
