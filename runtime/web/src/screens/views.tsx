// Where screens go on the page: in one of its regions, or if they are modal, over all of them.

import { useRef } from "preact/hooks";
import type { ScreenOptions } from "../client/screens.js";
import { labelOf } from "../hints/looks.js";
import { Key } from "../play/words.js";
import type { Screens } from "./screens.js";
import type { Showing } from "./showing.js";
import { themeOf } from "./theme.js";
import { useBorrowedFocus, WidgetView } from "./widgets.js";

interface Props {
  screens: Screens;
}

/** No comes first, so that pressing twice in haste changes nothing. */
function Confirmation({ screen }: { screen: Showing }) {
  const box = useRef<HTMLDivElement>(null);
  useBorrowedFocus(box);
  return (
    <div class="veil">
      <div ref={box} class="screen ui-confirm" role="alertdialog" aria-modal="true">
        <p dir="auto">{screen.confirming?.confirm}</p>
        <div class="ui-answers">
          <button onClick={() => screen.dismiss()}>Cancel</button>
          <button class="primary" onClick={() => screen.confirm()}>
            <bdi>{screen.confirming?.text ?? "Yes"}</bdi>
          </button>
        </div>
      </div>
    </div>
  );
}

function ScreenView({ screens, screen, covered }: Props & { screen: Showing; covered?: boolean }) {
  const { options, tree } = screen;
  const { schema } = screens.match;
  return (
    <section
      class="screen"
      style={themeOf(schema)}
      role={options.modal ? "dialog" : "region"}
      aria-modal={options.modal && !covered && !screen.confirming ? true : undefined}
      aria-label={tree.title ?? labelOf(options)}
      data-screen={options.name}
      data-closable={options.closable}
      inert={covered}
    >
      <WidgetView widget={tree} path="" screen={screen} schema={schema} disabled={false} />
      {options.closable && (
        <button class="ui-close" aria-label="Close" onClick={() => screen.close()}>
          ×
        </button>
      )}
      {screen.confirming && <Confirmation screen={screen} />}
    </section>
  );
}

/** Those that leave the game playable, as children of a region. */
export function DockedScreens({ screens, place }: Props & { place: ScreenOptions["place"] }) {
  const docked = screens
    .showing()
    .filter(({ options }) => !options.modal && (options.place ?? "center") === place);
  return (
    <>
      {docked.map((screen) => (
        <ScreenView key={screen.options.name} screens={screens} screen={screen} />
      ))}
    </>
  );
}

export function ModalScreens({ screens }: Props) {
  const modal = screens.showing().filter(({ options }) => options.modal);
  return (
    <>
      {modal.map((screen) => (
        <div key={screen.options.name} class="veil" data-place={screen.options.place}>
          <ScreenView screens={screens} screen={screen} covered={screen !== modal.at(-1)} />
        </div>
      ))}
    </>
  );
}

/** For the action bar. */
export function ScreenButtons({ screens }: Props) {
  return (
    <>
      {screens.offered().map((options) => (
        <button
          key={options.name}
          class="action"
          aria-pressed={screens.isShowing(options.name)}
          onClick={() => screens.toggle(options)}
        >
          {options.icon && <span class="icon">{options.icon}</span>}
          <bdi>{labelOf(options)}</bdi>
          {options.bind && <Key bind={options.bind} />}
        </button>
      ))}
    </>
  );
}
