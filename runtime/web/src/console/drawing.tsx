// What the server draws over a room's view: `debug_draw`, and shapes, routes and rewound hits.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Camera } from "../render/camera.js";
import { animate } from "../ui/parts.js";
import { repeat, useApi } from "./api.js";
import "./drawing.css";

type Place = [x: number, y: number, z: number];

type Shape = { at: Place; color: string } & (
  | { form: "line"; to: Place }
  | { form: "circle"; radius: number }
  | { form: "box"; size: Place; radius: number }
  | { form: "text"; text: string }
);

interface Drawing {
  shapes: Shape[];
  dropped: number;
}

const LAYERS = { script: "debug_draw", shapes: "Shapes", routes: "Routes", hits: "Rewound hits" };
const POLL_MILLISECONDS = 100;
const NOTHING: Drawing = { shapes: [], dropped: 0 };

function paintShape(pen: CanvasRenderingContext2D, camera: Camera, shape: Shape): void {
  const [x, y] = [camera.screenX(shape.at[0]), camera.screenY(shape.at[1])];
  const { scale } = camera;
  // A canvas ignores a colour that it doesn't know, and would keep the last shape's.
  pen.strokeStyle = pen.fillStyle = "yellow";
  pen.strokeStyle = pen.fillStyle = shape.color;
  pen.beginPath();
  if (shape.form === "line") {
    pen.moveTo(x, y);
    pen.lineTo(camera.screenX(shape.to[0]), camera.screenY(shape.to[1]));
  } else if (shape.form === "circle") {
    pen.arc(x, y, Math.max(shape.radius * scale, 1), 0, 2 * Math.PI);
  } else if (shape.form === "box") {
    const side = (size: number) => (Math.abs(size) + 2 * shape.radius) * scale;
    const [width, height] = [side(shape.size[0]), side(shape.size[1])];
    pen.roundRect(x - width / 2, y - height / 2, width, height, shape.radius * scale);
  } else {
    pen.strokeStyle = "black";
    pen.strokeText(shape.text, x, y);
    pen.fillText(shape.text, x, y);
  }
  pen.stroke();
}

function paint(canvas: HTMLCanvasElement, camera: Camera, shapes: Shape[]): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  // Setting its size also clears it.
  canvas.width = shapes.length ? Math.round(camera.width * camera.density) : 0;
  canvas.height = Math.round(camera.height * camera.density);
  camera.onScreen(pen);
  Object.assign(pen, { lineWidth: 2, textAlign: "center", textBaseline: "middle" });
  pen.font = "bold 13px sans-serif";
  for (const shape of shapes) paintShape(pen, camera, shape);
}

interface Props {
  path: string;
  /** In a recording, the query that names what is shown. */
  moment: string | undefined;
  camera: () => Camera | undefined;
  /** A mode with no entities has nowhere to draw. */
  hasWorld: boolean;
  /** The room's own canvas. */
  children: ComponentChildren;
}

/** Lies over a room's view, with its switches below. */
export function DrawingOverlay({ path, moment, camera, hasWorld, children }: Props) {
  const api = useApi();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [layers, setLayers] = useState(["script"]);
  const [dropped, setDropped] = useState(0);
  const latest = useRef({ moment, camera });
  latest.current = { moment, camera };

  useEffect(() => {
    if (!hasWorld) return undefined;
    let drawing = NOTHING;
    let shown: string | undefined;
    const stopPolling = repeat(api, POLL_MILLISECONDS, async () => {
      const wanted = latest.current.moment;
      if (wanted !== undefined && wanted === shown) return;
      shown = wanted;
      const address = `${path}?layers=${layers.join()}&${wanted ?? ""}`;
      // A failure shows in the room's own poll.
      if (layers.length) drawing = await api.request<Drawing>("GET", address).catch(() => NOTHING);
      setDropped(drawing.dropped);
    });
    const stopDrawing = animate(() => {
      const view = latest.current.camera();
      if (canvas.current && view) paint(canvas.current, view, drawing.shapes);
    });
    return () => {
      stopPolling();
      stopDrawing();
    };
  }, [api, path, layers, hasWorld]);

  return (
    <>
      <div class="picture">
        {children}
        <canvas ref={canvas} class="drawing" />
      </div>
      {hasWorld && (
        <div class="drawing-switches">
          {Object.entries(LAYERS).map(([layer, title]) => (
            <label key={layer}>
              <input
                type="checkbox"
                checked={layers.includes(layer)}
                onChange={({ currentTarget: { checked } }) =>
                  setLayers(
                    checked ? [...layers, layer] : layers.filter((other) => other !== layer),
                  )
                }
              />
              {title}
            </label>
          ))}
          {dropped > 0 && <span>{dropped} more are not shown</span>}
        </div>
      )}
    </>
  );
}
