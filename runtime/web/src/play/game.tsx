// The page during a match: the canvas, drawn every frame, under words and buttons that are
// rebuilt a few times a second.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Volume } from "../assets/controls.js";
import type { Client } from "../client/client.js";
import type { Match } from "../client/match.js";
import type { Minimap } from "../render/minimap.js";
import { DockedScreens, ModalScreens, ScreenButtons } from "../screens/views.js";
import { animate, recall, remember } from "../ui/parts.js";
import { Actions, Question } from "./actions.js";
import { Hand, Piles, Table } from "./cards.js";
import { Chat } from "./chat.js";
import { padButtonsOf } from "./controls.js";
import { CUSTOM_ROOM } from "./forms.js";
import { Help } from "./help.js";
import { Announcements, OwnStatus, RoomStatus } from "./hud.js";
import { Notices } from "./notices.js";
import { Invitation, Network } from "./panels.js";
import { Leaderboards, opensByItself, Scoreboard } from "./scores.js";
import { Stage, type Panel } from "./stage.js";
import { clickUnderFinger, LeftThumb, RightThumb } from "./touch.js";
import { BindNames, keyName } from "./words.js";

const OVERLAY_SECONDS = 1 / 15;
const FIRST_HELP_MILLISECONDS = 9000;
const PANELS: [Panel, string][] = [
  ["help", "Help"],
  ["scores", "Scores"],
  ["sound", "Sound"],
  ["network", "Network"],
];

async function copyLink(): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(location.href);
    return true;
  } catch {
    // Only https and localhost pages have a clipboard.
    return false;
  }
}

/** A link leads only to a room that is in the lobby's list. */
async function isPrivate({ client, match }: Stage): Promise<boolean> {
  const listing = client.isSeated ? await client.listRooms().catch(() => undefined) : undefined;
  return listing?.rooms.every(({ room }) => room !== match.room) ?? false;
}

async function invite(stage: Stage): Promise<void> {
  const { feed, panels } = stage;
  const [copied, refused] = await Promise.all([copyLink(), isPrivate(stage)]);
  if (refused) {
    feed.toast("This room is private, so a link can't bring anyone here");
  } else if (copied) {
    feed.toast("The link to this room is on your clipboard");
  } else {
    panels.delete("help");
    panels.add("invitation");
  }
}

function Menu({ stage }: { stage: Stage }) {
  const { client, match } = stage;
  return (
    <nav class="menu">
      <button onClick={() => void invite(stage)}>Invite</button>
      {PANELS.filter(([panel]) => panel !== "sound" || match.schema.sounds).map(
        ([panel, label]) => (
          <button aria-pressed={stage.panels.has(panel)} onClick={() => stage.toggle(panel)}>
            {label}
          </button>
        ),
      )}
      <button onClick={() => client.leaveRoom()}>Leave</button>
      {match.custom && (
        <span class="tag" title={CUSTOM_ROOM}>
          custom: not saved
        </span>
      )}
    </nav>
  );
}

/** Keeps a place in the layout, where the renderer then draws. */
function MinimapPlace({ minimap }: { minimap: Minimap }) {
  const place = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    minimap.place = place.current?.getBoundingClientRect();
  });
  const { aspect } = minimap;
  if (aspect === undefined) return null;
  const side = (part: number) => `calc(var(--minimap) * ${Math.min(part, 1)})`;
  return (
    <div ref={place} class="minimap" style={{ width: side(aspect), height: side(1 / aspect) }} />
  );
}

/** Each panel is a child of one region of layout.css. */
function Overlay({ stage }: { stage: Stage }) {
  const { scope, orders, feed, panels, client, devices } = stage;
  const { screens } = stage;
  const controls = { scope, orders };
  const fullScores = panels.has("scores") || opensByItself(scope);
  return (
    <div class="regions">
      <div class="at-menu">
        <Menu stage={stage} />
      </div>
      <div class="at-status">
        <RoomStatus scope={scope} />
        <DockedScreens screens={screens} place="top" />
      </div>
      <div class="at-scores">
        <div class={fullScores ? "sheet full" : "sheet corner"}>
          <Scoreboard scope={scope} full={fullScores} />
          {fullScores && <Leaderboards client={client} schema={scope.scene.schema} />}
        </div>
        <DockedScreens screens={screens} place="right" />
      </div>
      <div class="at-side">
        <DockedScreens screens={screens} place="left" />
        {panels.has("invitation") && <Invitation stage={stage} />}
        {panels.has("help") && (
          <Help scope={scope} device={devices.device} onClose={() => stage.toggle("help")} />
        )}
        {panels.has("sound") && <Volume />}
        {panels.has("network") && <Network stage={stage} />}
        <Chat stage={stage} />
      </div>
      <div class="at-centre">
        <Notices stage={stage} />
        <Announcements scope={scope} feed={feed} />
        {stage.isTable ? <Table {...controls} /> : <Piles {...controls} />}
        <DockedScreens screens={screens} place="center" />
      </div>
      <div class="at-own">
        <DockedScreens screens={screens} place="bottom" />
        <Question {...controls} device={devices.device} />
        <Hand {...controls} />
        <div class="row own">
          <OwnStatus scope={scope} />
          <Actions {...controls}>
            <ScreenButtons screens={screens} />
          </Actions>
        </div>
      </div>
      <div class="at-map">
        <MinimapPlace minimap={stage.minimap} />
      </div>
      <div class="at-move">
        <LeftThumb scope={scope} devices={devices} />
      </div>
      <div class="at-aim">
        <RightThumb scope={scope} devices={devices} />
      </div>
    </div>
  );
}

function bindName({ devices, scope }: Stage, bind: string): string | undefined {
  if (devices.device === "keyboard") return keyName(bind);
  return devices.device === "gamepad" ? padButtonsOf(scope).get(bind) : undefined;
}

/** Opens the help for a moment, the first time that this browser plays a mode. */
function showFirstHelp(stage: Stage): void {
  const key = `played.${stage.match.schema.mode}`;
  if (recall("localStorage", key)) return;
  remember("localStorage", key, "yes");
  stage.showHelp(FIRST_HELP_MILLISECONDS);
}

export function Game({ client, match }: { client: Client; match: Match }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [shown, setShown] = useState<{ stage: Stage }>();

  useLayoutEffect(() => {
    if (!canvas.current) return undefined;
    const life = new AbortController();
    const stage = new Stage(client, match, canvas.current, life.signal);
    showFirstHelp(stage);
    let age = OVERLAY_SECONDS;
    const stop = animate((seconds) => {
      stage.frame(seconds);
      age += seconds;
      if (age < OVERLAY_SECONDS && !stage.stirred) return;
      [age, stage.stirred] = [0, false];
      setShown({ stage });
    });
    // A text box can't wait for a frame to appear: the keys that follow Enter belong to it, and a
    // phone brings up its keyboard only in answer to a tap.
    for (const type of ["keydown", "click"])
      addEventListener(type, () => setShown({ stage }), { signal: life.signal });
    addEventListener("touchend", clickUnderFinger, { signal: life.signal });
    return () => {
      stop();
      life.abort();
      stage.abandon();
    };
  }, [client, match]);

  // A clicked button must not keep the focus, or the space bar would press it again.
  const keepFocus = (event: MouseEvent) => {
    if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
  };
  return (
    <div class="game" data-device={shown?.stage.devices.device} onMouseDown={keepFocus}>
      <canvas ref={canvas} hidden={shown?.stage.isTable} />
      {shown && (
        <BindNames.Provider value={(bind) => bindName(shown.stage, bind)}>
          <Overlay stage={shown.stage} />
          <ModalScreens screens={shown.stage.screens} />
        </BindNames.Provider>
      )}
    </div>
  );
}
