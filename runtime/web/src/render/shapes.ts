// The named shapes, in radii, with +x forward.

import { TURN } from "../client/geometry.js";

export interface Shape {
  body: Path2D;
  /** Drawn over the body, lighter and darker. */
  light?: Path2D;
  dark?: Path2D;
  /** It has no front, so it doesn't turn unless the look asks. */
  upright?: boolean;
  glows?: boolean;
}

const path = (outline: string) => new Path2D(outline);

function disc(x: number, y: number, radius: number): string {
  return `M${x - radius} ${y}a${radius} ${radius} 0 0 0 ${2 * radius} 0a${radius} ${radius} 0 0 0 ${-2 * radius} 0z`;
}

/** Corners evenly spaced, whose distances repeat `radii`. */
function spokes(count: number, radii: number[], start = 0): string {
  const corners = Array.from({ length: count }, (_, index) => {
    const radius = radii[index % radii.length] ?? 1;
    const angle = start + (index * TURN) / count;
    return `${radius * Math.cos(angle)} ${radius * Math.sin(angle)}`;
  });
  return `M${corners.join("L")}z`;
}

export const CIRCLE: Shape = { body: path(disc(0, 0, 1)), light: path(disc(0, 0, 0.58)) };

const SHAPES = new Map<string, Shape>(
  Object.entries({
    circle: CIRCLE,
    square: {
      body: path("M-.8-1H.8Q1-1 1-.8V.8Q1 1 .8 1H-.8Q-1 1-1 .8V-.8Q-1-1-.8-1z"),
      light: path("M-.58-.58H.58V.58H-.58z"),
    },
    triangle: { body: path("M1.25 0L-.85 1V-1z"), light: path("M1.25 0L-.85 1V0z") },
    diamond: { body: path(spokes(4, [1.25])), light: path(spokes(4, [0.65])) },
    hexagon: { body: path(spokes(6, [1.1])), light: path(spokes(6, [0.62])) },
    star: {
      body: path(spokes(10, [1.3, 0.58], TURN / 4)),
      light: path(spokes(10, [0.6, 0.27], TURN / 4)),
      upright: true,
    },
    cross: { body: path("M-.35-1H.35V-.35H1V.35H.35V1H-.35V.35H-1V-.35H-.35z"), upright: true },
    ship: {
      body: path(
        "M1.5 0L.3 .42L-.45 1.15L-.95 1.15L-.62 .42L-.95 .25V-.25L-.62-.42L-.95-1.15L-.45-1.15L.3-.42z",
      ),
      light: path("M1.5 0L.3 .42L-.62 .42L-.95 .25V0z"),
      dark: path("M.85 0L.2 .2L-.15 0L.2-.2z"),
    },
    dart: {
      body: path("M1.7 0L-1 .85L-.5 0L-1-.85z"),
      light: path("M1.7 0L-1 .85L-.5 0z"),
      dark: path("M.75 0L.05 .17L-.15 0L.05-.17z"),
    },
    wing: {
      body: path(
        "M1 0L.35 .4L.1 .9L.95 1.3L-.5 1.3L-.95 .5L-.6 0L-.95-.5L-.5-1.3L.95-1.3L.1-.9L.35-.4z",
      ),
      light: path("M1 0L.35 .4L-.95 .5L-.6 0z"),
      dark: path(disc(0.2, 0, 0.22)),
    },
    house: {
      body: path("M0 1.2L1.15 .15H.85V-.95H-.85V.15H-1.15z"),
      light: path("M0 1.2L1.15 .15H-1.15z"),
      dark: path("M-.24-.95V-.25H.24V-.95z"),
      upright: true,
    },
    flag: {
      body: path("M-.55-1H-.3V0L1.2 .65L-.3 1.3H-.55z"),
      light: path("M-.55-1H-.3V1.3H-.55z"),
      upright: true,
    },
    gem: {
      body: path("M-.6 .85H.6L1.1 .25L0-1.1L-1.1 .25z"),
      light: path("M-.6 .85H.6L1.1 .25H-1.1z"),
      dark: path("M.4 .25H1.1L0-1.1z"),
      upright: true,
    },
    runner: {
      body: path("M-.85-1H.85Q1-1 1-.8V.1Q1 1.1 0 1.1Q-1 1.1-1 .1V-.8Q-1-1-.85-1z"),
      light: path("M-.2-.1H1V.1Q1 .4 .92 .6H-.2Q-.45 .25-.2-.1z"),
      dark: path(disc(0.12, 0.25, 0.17) + disc(0.66, 0.25, 0.17)),
    },
    tree: {
      body: path(spokes(18, [1.1, 0.86])),
      light: path(spokes(14, [0.66, 0.48], 0.2)),
      upright: true,
    },
    dot: { ...CIRCLE, glows: true },
    bolt: {
      body: path("M1.6 0Q1.4 .7 .4 .6L-3.5 0L.4-.6Q1.4-.7 1.6 0z"),
      light: path(disc(0.6, 0, 0.45)),
      glows: true,
    },
  }),
);

const polygons = new WeakMap<object, Shape>();

function polygon(corners: unknown[]): Shape {
  const body = new Path2D();
  for (const corner of corners) {
    if (Array.isArray(corner)) body.lineTo(Number(corner[0]), Number(corner[1]));
  }
  body.closePath();
  return { body };
}

/** A name or a polygon. What isn't known is a circle. */
export function shapeOf(hint: unknown): Shape {
  if (!Array.isArray(hint)) return SHAPES.get(String(hint)) ?? CIRCLE;
  const shape = polygons.get(hint) ?? polygon(hint);
  polygons.set(hint, shape);
  return shape;
}
