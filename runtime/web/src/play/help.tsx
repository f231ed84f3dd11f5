// The mode's rules, and its controls on the device in use.

import { list } from "../hints/looks.js";
import type { Scope } from "../hints/scope.js";
import {
  aims,
  controlsOf,
  isTable,
  moves,
  padButtonsOf,
  steersSomething,
  type Control,
} from "./controls.js";
import type { Device } from "./devices.js";
import { flies } from "./steering.js";
import { keyName } from "./words.js";

/** A line that is false doesn't apply to the mode. */
type Line = [names: string[], meaning: string] | false;

const meaningOf = ({ label, held }: Control) => (held ? `${label} (${held})` : label);

const tellsOfMoving = (scope: Scope) => moves(scope) && steersSomething(scope);
const tellsOfAiming = (scope: Scope) => aims(scope) && steersSomething(scope);

function keyboardLines(scope: Scope): Line[] {
  const chases = scope.look.move === "cursor";
  const keyed = tellsOfMoving(scope) && !chases;
  const flying = keyed && flies(scope);
  const keys = !flying && scope.scene.schema.up === "y" ? ["A", "D"] : ["W", "A", "S", "D"];
  return [
    tellsOfMoving(scope) && chases && [["Mouse"], "Move"],
    keyed && [keys, flying ? "Thrust and slide" : "Move"],
    tellsOfAiming(scope) && [
      ["Mouse"],
      flying ? "Turn; point at a target to tilt toward it" : "Aim",
    ],
    ...controlsOf(scope).map((control): Line => [[keyName(control.bind)], meaningOf(control)]),
    [["Tab"], "Scores (hold), or the buttons"],
    [["H"], "Help"],
    [["N"], "Network"],
  ];
}

function touchLines(scope: Scope): Line[] {
  const controls = controlsOf(scope);
  const click = controls.find(({ bind }) => bind === "mouse1");
  return [
    tellsOfMoving(scope) && [["Left stick"], "Move"],
    tellsOfAiming(scope) && [
      ["Right stick"],
      click ? `Aim. At its rim: ${meaningOf(click)}` : "Aim",
    ],
    tellsOfMoving(scope) && scope.look.move === "cursor" && [["Tap"], "Go there"],
    !isTable(scope) && click !== undefined && [["Touch"], `${click.label} toward that place`],
    isTable(scope) && [["Tap"], "Choose a card or a button"],
    ...controls.map(
      (control): Line => control.held !== undefined && [[control.label], meaningOf(control)],
    ),
  ];
}

function gamepadLines(scope: Scope): Line[] {
  const buttons = padButtonsOf(scope);
  return [
    tellsOfMoving(scope) && [["Left stick"], "Move"],
    steersSomething(scope) &&
      !isTable(scope) &&
      scope.look.aim !== false && [["Right stick"], "Aim"],
    ...controlsOf(scope).map((control): Line => {
      const button = buttons.get(control.bind);
      return button !== undefined && [[button], meaningOf(control)];
    }),
    [["View"], "Scores (hold)"],
    [[isTable(scope) ? "D-pad" : "Menu"], "Go to the buttons. A presses, B goes back"],
  ];
}

const DEVICES: Record<Device, [title: string, lines: (scope: Scope) => Line[]]> = {
  keyboard: ["Keyboard and mouse", keyboardLines],
  touch: ["Touch", touchLines],
  gamepad: ["Gamepad", gamepadLines],
};

interface Props {
  scope: Scope;
  device: Device;
  onClose: () => void;
}

export function Help({ scope, device, onClose }: Props) {
  const { schema } = scope.scene;
  const [title, linesOf] = DEVICES[device];
  return (
    <aside class="sheet help">
      <button aria-label="Close Help" onClick={onClose}>
        ×
      </button>
      <h2>{schema.title ?? schema.mode}</h2>
      {list(scope.look.help).map((line) => (
        <p>{scope.text(line, scope.me)}</p>
      ))}
      <h3>{title}</h3>
      <dl>
        {linesOf(scope)
          .filter((line) => line !== false)
          .map(([names, meaning]) => (
            <>
              <dt>
                {names.map((name) => (
                  <kbd>{name}</kbd>
                ))}
              </dt>
              <dd>{meaning}</dd>
            </>
          ))}
      </dl>
    </aside>
  );
}
