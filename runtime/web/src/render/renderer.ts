// Draws a scene on a canvas, for the play page and the console alike, from its hints alone.

import { pictures } from "../assets/picture.js";
import { clamp, type Point } from "../client/geometry.js";
import { DEFAULT_RADIUS, type Packet } from "../client/schema.js";
import type { Datum, EntityDatum } from "../hints/datum.js";
import { table, type ActionLook, type EffectLook } from "../hints/looks.js";
import { actorOf, placeOf } from "../hints/places.js";
import type { Scope } from "../hints/scope.js";
import { drawArc, drawCharge, drawTarget } from "./aids.js";
import { Animator } from "./animator.js";
import { Camera, type Rectangle } from "./camera.js";
import { Effects } from "./effects.js";
import {
  drawBody,
  drawFlat,
  drawIcon,
  drawRing,
  drawShadow,
  figureOf,
  isOpenSpace,
  isSideOn,
  Trails,
  type Figure,
  type Frame,
} from "./figures.js";
import { Fog } from "./fog.js";
import { Minimap } from "./minimap.js";
import { Particles } from "./particles.js";
import { spriteOf, spritesOf, type Sprite } from "./sprite.js";
import { drawPointer, drawTags } from "./tags.js";
import { Terrain } from "./terrain.js";

/** What the player is about to do. */
export interface Aim {
  cursor: Point;
  target?: number;
  charge?: number;
  previews: { look: ActionLook; subject: Datum }[];
}

const SPAN_IN_RADII = 50;
const SMALLEST_SPAN = 20;
/** Between an avatar's end and a script's choice of camera, the view stays where it is. */
const OVERVIEW_DELAY_SECONDS = 0.5;
/** How much of the screen the camera keeps between itself and the edge of the map. */
const EDGE_INSET = 0.32;
const PICK_PIXELS = 18;
/** Past this, more pixels cost more than they show. */
const HIGHEST_DENSITY = 2;

function extentOf(points: Point[]): Rectangle {
  const reach = (axis: "x" | "y") =>
    points.reduce((most, point) => Math.max(most, Math.abs(point[axis])), SMALLEST_SPAN / 2);
  return { left: -reach("x"), right: reach("x"), bottom: -reach("y"), top: reach("y") };
}

/** A picture that lies on the ground casts no shadow. */
function isDecal({ picture, layer }: Sprite): boolean {
  return picture !== undefined && layer < 0;
}

export class Renderer {
  readonly camera = new Camera();
  readonly minimap = new Minimap();
  private readonly pen: CanvasRenderingContext2D;
  private readonly effects = new Effects();
  private readonly particles = new Particles();
  private readonly animator = new Animator();
  private readonly trails = new Trails();
  private readonly fog = new Fog();
  private terrain: Terrain | undefined;
  private figures: Figure[] = [];
  private avatarRadius: number | undefined;
  /** Seconds since the camera last had something to follow. */
  private unanchored = Infinity;

  constructor(private readonly canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("this browser has no 2D canvas");
    this.pen = pen;
  }

  /** `seconds` have passed since the last frame. */
  draw(scope: Scope, seconds: number, aim?: Aim): void {
    const { pen, camera } = this;
    const frame = { pen, camera, scope };
    if (this.terrain?.map !== scope.scene.map) this.terrain = new Terrain(scope.scene.map);
    pictures.update(scope.scene.schema.sprites, scope.scene.schema);
    this.animator.beginFrame();
    const sprites = spritesOf(scope);
    this.fitCanvas();
    this.moveCamera(scope, this.terrain.extent ?? extentOf(sprites), seconds);

    const inSight = (sprite: Sprite) =>
      sprite.flat ||
      camera.sees(
        sprite,
        4 * sprite.radius + Math.abs(sprite.z - camera.z) * Number(!isOpenSpace(scope)),
      );
    this.figures = sprites.filter(inSight).map((sprite) => figureOf(frame, sprite));
    pen.lineJoin = "round";
    pen.textAlign = "center";
    pen.textBaseline = "middle";

    this.terrain.drawFloor(pen, camera);
    this.terrain.drawWalls(pen, camera);
    this.fog.draw(pen, camera, scope);
    camera.onScreen(pen);
    this.drawFigures(frame, this.figures);
    this.particles.draw(frame, this.figures);
    this.terrain.scenery?.draw(pen, camera, true);
    this.effects.draw(frame);
    drawTags(frame, this.figures);
    if (scope.me && isOpenSpace(scope)) {
      for (const sprite of sprites)
        if (sprite.played && !camera.sees(sprite, 0)) drawPointer(frame, sprite);
    }
    if (aim) this.drawAim(frame, aim);
    this.minimap.draw(frame, this.terrain, sprites);
  }

  addEffect(scope: Scope, look: EffectLook, packet: Packet, subject: Datum): void {
    if (look.effect === "particles") {
      const at = placeOf(scope, packet, subject, look.at, "at", 0);
      if (at) this.particles.spray(scope, look, subject, at);
    } else if (look.effect === "animate") {
      const [actor, clip] = [
        actorOf(scope, packet, subject, look.at),
        scope.word(look.clip, subject),
      ];
      if (actor !== undefined && clip !== undefined) this.animator.play(actor, clip);
    } else {
      this.effects.add(scope, this.camera, look, packet, subject);
    }
  }

  /** The entity nearest a place on the screen, among those that were drawn close to it. */
  pick(
    x: number,
    y: number,
    accepts: (entity: EntityDatum) => boolean = () => true,
  ): EntityDatum | undefined {
    let nearest: EntityDatum | undefined;
    let gap = PICK_PIXELS;
    for (const figure of this.figures) {
      const { of, flat } = figure.sprite;
      const away = Math.hypot(figure.x - x, figure.y - y) - (flat ? 0 : figure.radius);
      if (of && away < gap && accepts(of)) [nearest, gap] = [of, away];
    }
    return nearest;
  }

  private fitCanvas(): void {
    const { canvas, camera } = this;
    camera.width = Math.max(1, canvas.clientWidth);
    camera.height = Math.max(1, canvas.clientHeight);
    camera.density = Math.min(devicePixelRatio, HIGHEST_DENSITY);
    const [width, height] = [
      Math.round(camera.width * camera.density),
      Math.round(camera.height * camera.density),
    ];
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
  }

  private moveCamera(scope: Scope, { left, right, bottom, top }: Rectangle, seconds: number): void {
    const { camera } = this;
    const wanted = scope.scene.world.camera;
    const watched = typeof wanted === "number" ? scope.entity(wanted)?.entity : undefined;
    const entity = watched ?? scope.me?.avatar?.entity;
    const target = typeof wanted === "object" ? wanted : entity;
    this.avatarRadius = scope.me?.avatar?.entity.radius ?? this.avatarRadius;
    if (target) {
      const radius = this.avatarRadius ?? entity?.radius ?? DEFAULT_RADIUS;
      const span = scope.number(scope.look.span, scope.me) ?? SPAN_IN_RADII * radius;
      camera.follow(
        target === entity ? entity.id : "point",
        this.within(target),
        Math.max(span, 1),
        seconds,
      );
      this.unanchored = 0;
    } else if ((this.unanchored += seconds) > OVERVIEW_DELAY_SECONDS) {
      const shorter = Math.min(camera.width, camera.height);
      const span =
        1.1 * shorter * Math.max((right - left) / camera.width, (top - bottom) / camera.height);
      camera.follow("map", { x: (left + right) / 2, y: (bottom + top) / 2, z: 0 }, span, seconds);
    }
  }

  /** Near an edge the camera stops short, so that the screen isn't mostly what lies outside. */
  private within({ x, y, z }: Point): Point {
    const { extent } = this.terrain ?? {};
    if (!extent) return { x, y, z };
    const { left, right, bottom, top } = this.camera.view;
    const keep = (value: number, lowest: number, highest: number, view: number) => {
      const inset = Math.min(view * EDGE_INSET, (highest - lowest) / 2);
      return clamp(value, lowest + inset, highest - inset);
    };
    return {
      x: keep(x, extent.left, extent.right, right - left),
      // An upright screen has panels and thumbs at its ends, which would hide the avatar.
      y: keep(y, extent.bottom, extent.top, Math.min(top - bottom, right - left)),
      z,
    };
  }

  private drawFigures(frame: Frame, figures: Figure[]): void {
    const shadowed = !isOpenSpace(frame.scope) && !isSideOn(frame.scope);
    for (const figure of figures) {
      drawRing(frame, figure);
      if (
        shadowed &&
        !figure.sprite.flat &&
        figure.sprite.shape !== "none" &&
        !isDecal(figure.sprite)
      )
        drawShadow(frame, figure);
    }
    if (figures === this.figures) this.trails.draw(frame, figures);
    for (const figure of figures) {
      if (figure.sprite.flat) drawFlat(frame, figure);
      else drawBody(frame, figure);
      if (figure.sprite.picture) this.animator.draw(frame, figure, figure.sprite.picture);
      drawIcon(frame, figure);
    }
  }

  private drawAim(frame: Frame, { cursor, target, charge, previews }: Aim): void {
    const marked = this.figures.find(
      (figure) => figure.sprite.of && figure.sprite.of.raw === target,
    );
    if (marked) drawTarget(frame, marked);
    if (charge !== undefined) drawCharge(frame, cursor, charge);
    for (const { look, subject } of previews) {
      if (look.arc !== undefined) drawArc(frame, look.arc, subject);
      if (look.preview === undefined) continue;
      const ghost = spriteOf(
        frame.scope,
        { opacity: 0.55, color: { by: "me" }, ...table(look.preview) },
        subject,
        cursor,
      );
      if (ghost) this.drawFigures(frame, [figureOf(frame, ghost)]);
    }
  }
}
