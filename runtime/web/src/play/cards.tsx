// Fields shown as cards: the viewer's hand, and the table of a mode that has no entities.

import type { Field, Packet } from "../client/schema.js";
import { ListDatum, memberOf, rawOf, type PlayerDatum } from "../hints/datum.js";
import { fieldLook, labelOf, word } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import { canSend, clientPackets, faceOf, optionsOf, withSource, type Face } from "./choices.js";
import { Gauge, playerReadings, roomReadings, type Reading } from "./hud.js";
import type { Orders } from "./orders.js";
import { Key } from "./words.js";

interface Props {
  scope: Scope;
  orders: Orders;
}

const MOST_BACKS = 12;

function isSameList(scope: Scope, choice: Field, { field, subject }: Reading): boolean {
  const path = word(fieldLook(choice).options);
  const options = path === undefined ? undefined : rawOf(scope.path(path, scope.me));
  return options !== undefined && options === rawOf(memberOf(subject, field.name));
}

/** Whether a choice's options are on the page already, as cards. */
export function isShownAsCards(scope: Scope, choice: Field): boolean {
  return [...playerReadings(scope, scope.me, "list"), ...roomReadings(scope, "list")].some((pile) =>
    isSameList(scope, choice, pile),
  );
}

/** The question that a click on one of these cards answers. One that can be sent now comes first. */
function questionFor(
  { scope, orders }: Props,
  pile: Reading,
): { packet: Packet; question: Field } | undefined {
  const opening = clientPackets(scope).flatMap((packet) =>
    withSource(packet, "choice")
      .slice(0, 1)
      .map((question) => ({ packet, question })),
  );
  const fitting = [...(orders.draft ? [orders.draft] : []), ...opening].filter(({ question }) =>
    isSameList(scope, question, pile),
  );
  return fitting.find(({ packet }) => canSend(scope, packet)) ?? fitting[0];
}

function Card({
  face,
  bind,
  chosen,
  onClick,
}: {
  face: Face;
  bind?: string;
  chosen?: boolean;
  onClick?: () => void;
}) {
  return (
    <button
      class="card"
      style={{ "--color": face.color }}
      disabled={!onClick || !face.enabled}
      data-dim={!face.enabled}
      aria-pressed={chosen}
      onClick={onClick}
    >
      <span class="corner">{face.text}</span>
      <span class="pip" data-long={(face.icon || face.text).length > 3}>
        {face.icon || face.text}
      </span>
      <small>{face.sub}</small>
      {bind && <Key bind={bind} />}
    </button>
  );
}

function Cards({ scope, orders, pile }: Props & { pile: Reading }) {
  const value = memberOf(pile.subject, pile.field.name);
  if (typeof value === "number" && !pile.field.list) {
    const backs = Array.from({ length: Math.min(value, MOST_BACKS) }, () => (
      <div class="card back" />
    ));
    return (
      <div class="cards down">
        {backs}
        <span class="tag">{value}</span>
      </div>
    );
  }
  const { packet, question } = questionFor({ scope, orders }, pile) ?? {};
  const options = question && optionsOf(scope, question);
  const items = value instanceof ListDatum ? value.items() : [value];
  return (
    <div class="cards">
      {items.map((item, index) => {
        const face = faceOf(scope, fieldLook(pile.field).item, item);
        const option = options?.[index];
        if (!packet || !question || !option)
          return <Card key={`${index} ${face.text} ${face.color}`} face={face} />;
        return (
          <Card
            face={{ ...face, enabled: face.enabled && option.enabled && canSend(scope, packet) }}
            bind={option.bind}
            chosen={orders.selection(packet)[question.name] === option.value}
            onClick={() => orders.answer(packet, question, option.value)}
          />
        );
      })}
    </div>
  );
}

export function Hand(props: Props) {
  const { scope } = props;
  // At a table, how many cards one holds is for the others to see.
  const piles = playerReadings(scope, scope.me, "list").filter(
    ({ field, subject }) => typeof memberOf(subject, field.name) !== "number",
  );
  return (
    <div class="hand">
      {piles.map((pile) => (
        <Cards key={pile.field.name} {...props} pile={pile} />
      ))}
    </div>
  );
}

export function Piles(props: Props) {
  return (
    <div class="piles">
      {roomReadings(props.scope, "list").map((pile) => (
        <figure key={pile.field.name}>
          <Cards {...props} pile={pile} />
          <figcaption>{labelOf(pile.field)}</figcaption>
        </figure>
      ))}
    </div>
  );
}

function Seat({ player, ...props }: Props & { player: PlayerDatum }) {
  const { scope } = props;
  // Whoever a shown room field names, such as the one whose turn it is, stands out.
  const named = roomReadings(scope, "hud").some(
    ({ field }) => field.type === "player" && rawOf(scope.room.member(field.name)) === player.raw,
  );
  return (
    <div class="seat" style={{ "--color": scope.playerColor(player) }} data-named={named}>
      <bdi class="name clip">{player.text()}</bdi>
      {playerReadings(scope, player, "list").map((pile) => (
        <Cards {...props} pile={pile} />
      ))}
      <div class="chips">
        {playerReadings(scope, player, "score", "bar").map((reading) => (
          <Gauge scope={scope} {...reading} />
        ))}
      </div>
    </div>
  );
}

/** The viewer sits at the bottom, and the others follow along the far side. */
export function Table(props: Props) {
  const players = props.scope.players();
  const mine = players.findIndex((player) => player.raw === props.scope.scene.me);
  const others = [...players.slice(mine + 1), ...players.slice(0, Math.max(mine, 0))];
  return (
    <div class="table">
      <div class="seats">
        {others.map((player) => (
          <Seat key={player.raw} {...props} player={player} />
        ))}
      </div>
      <Piles {...props} />
    </div>
  );
}
