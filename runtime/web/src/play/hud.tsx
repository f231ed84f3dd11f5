// The fields that ask to be shown: the room's along the top, the viewer's along the bottom, and
// banners and countdowns in the middle.

import type { Field } from "../client/schema.js";
import { isTrue, memberOf, type Datum } from "../hints/datum.js";
import { barOf, isShowing, readingOf, secondsLeft } from "../hints/gauge.js";
import { fieldLook, kindOf, labelOf, shown, tables } from "../hints/looks.js";
import { clock, type Scope, type Span } from "../hints/scope.js";
import type { Feed } from "./feed.js";
import { OwnScore } from "./scores.js";
import { Words } from "./words.js";

export interface Reading {
  field: Field;
  subject: Datum;
}

/** A clock turns red with this many seconds left. */
const HURRY_SECONDS = 5;

function readings(
  scope: Scope,
  fields: Field[] | undefined,
  subject: Datum,
  ways: string[],
): Reading[] {
  return shown(fields, ...ways)
    .filter((field) => isShowing(scope, field, subject))
    .map((field) => ({ field, subject }));
}

export function roomReadings(scope: Scope, ...ways: string[]): Reading[] {
  return readings(scope, scope.scene.schema.room_fields, scope.room, ways);
}

/** The player's own fields, after their avatar's. */
export function playerReadings(scope: Scope, player: Scope["me"], ...ways: string[]): Reading[] {
  const { schema } = scope.scene;
  const avatar = player?.avatar;
  return [
    ...readings(scope, kindOf(schema, avatar?.entity)?.fields, avatar, ways),
    ...readings(scope, schema.player_fields, player, ways),
  ];
}

function Chip({
  label,
  spans,
  color,
  style = "",
}: {
  label: string;
  spans: Span[];
  color?: string;
  style?: string;
}) {
  if (spans.length === 0) return null;
  return (
    <div class={`chip ${style}`}>
      <h3>{label}</h3>
      <strong style={{ color }}>
        <Words spans={spans} />
      </strong>
    </div>
  );
}

export function Gauge({ scope, field, subject }: Reading & { scope: Scope }) {
  const look = fieldLook(field);
  const icon = scope.text(look.icon, subject);
  const label = labelOf(field);
  if (field.show === "countdown") {
    const left = secondsLeft(scope, field, subject);
    return left > 0 ? (
      <Chip
        label={label}
        spans={[{ text: clock(left) }]}
        style={left <= HURRY_SECONDS ? "hurry" : ""}
      />
    ) : null;
  }
  const spans = readingOf(scope, field, subject);
  if (field.show !== "bar") {
    const iconed = icon && spans.length > 0 ? [{ text: `${icon} ` }, ...spans] : spans;
    return (
      <Chip
        label={label}
        spans={iconed}
        color={scope.color(look.color, subject)}
        style={field.show}
      />
    );
  }
  const { fill, color } = barOf(scope, field, subject);
  return (
    <div class="chip bar">
      <h3>
        {icon} {label}
      </h3>
      <strong>
        <Words spans={spans} />
      </strong>
      <div role="meter" aria-label={label} aria-valuenow={Math.round(fill * 100)}>
        <div style={{ width: `${fill * 100}%`, background: color }} />
      </div>
    </div>
  );
}

/** Scores that are neighbours make one run. Any other reading is a run by itself. */
function withScoresTogether(all: Reading[]): Reading[][] {
  const runs: Reading[][] = [];
  for (const reading of all) {
    const last = runs.at(-1);
    if (reading.field.show === "score" && last?.[0]?.field.show === "score") last.push(reading);
    else runs.push([reading]);
  }
  return runs;
}

export function RoomStatus({ scope }: { scope: Scope }) {
  const { me } = scope;
  const gauge = (reading: Reading) => <Gauge key={reading.field.name} scope={scope} {...reading} />;
  return (
    <div class="chips">
      {withScoresTogether(roomReadings(scope, "hud", "bar", "score", "countdown")).map((run) =>
        run.length > 1 ? <div class="side-scores">{run.map(gauge)}</div> : run.map(gauge),
      )}
      {tables(scope.look.hud)
        .filter((item) => scope.holds(item.when, me))
        .map((item) => (
          <Chip
            label={scope.text(item.label, me)}
            spans={scope.spans(item.text, me)}
            color={scope.color(item.color, me)}
          />
        ))}
      <OwnScore scope={scope} />
    </div>
  );
}

export function OwnStatus({ scope }: { scope: Scope }) {
  const bars = playerReadings(scope, scope.me, "bar");
  const values = playerReadings(scope, scope.me, "hud");
  return (
    <div class="chips">
      {[...bars, ...values].map((reading) => (
        <Gauge key={reading.field.name} scope={scope} {...reading} />
      ))}
    </div>
  );
}

function currentBanner(
  scope: Scope,
  feed: Feed,
): { spans: Span[]; sub?: Span[]; color?: string } | undefined {
  const { me } = scope;
  const [passing] = feed.current("banner");
  if (passing) return passing;
  const hinted = tables(scope.look.banners).find((banner) => scope.holds(banner.when, me));
  if (hinted)
    return {
      spans: scope.spans(hinted.text, me),
      sub: scope.spans(hinted.sub, me),
      color: scope.color(hinted.color, me),
    };
  const declared = [...roomReadings(scope, "banner"), ...playerReadings(scope, me, "banner")];
  const { field, subject } =
    declared.find((each) => isTrue(memberOf(each.subject, each.field.name))) ?? {};
  return (
    field && {
      spans: readingOf(scope, field, subject),
      color: scope.color(fieldLook(field).color, subject),
    }
  );
}

export function Announcements({ scope, feed }: { scope: Scope; feed: Feed }) {
  const banner = currentBanner(scope, feed);
  return (
    <>
      {banner && (
        <div class="banner" key={banner.spans[0]?.text}>
          <h1 style={{ color: banner.color }}>
            <Words spans={banner.spans} />
          </h1>
          <p>
            <Words spans={banner.sub ?? []} />
          </p>
        </div>
      )}
      {playerReadings(scope, scope.me, "countdown").map(({ field, subject }) => {
        const left = Math.ceil(secondsLeft(scope, field, subject));
        return (
          left > 0 && (
            <div class="countdown" key={field.name}>
              {labelOf(field)} <strong>{left < 60 ? left : clock(left)}</strong>
            </div>
          )
        );
      })}
    </>
  );
}
