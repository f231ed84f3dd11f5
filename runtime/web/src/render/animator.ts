// Draws an entity's sprite, and remembers which clip it is in and since when.

import { clipOf, frameAt, lengthOf } from "../assets/frames.js";
import type { Picture } from "../assets/picture.js";
import type { Figure, Frame } from "./figures.js";
import { noise } from "./paint.js";

interface Pose {
  clip: string;
  /** On the page's clock, in seconds. */
  since: number;
  mirrored: boolean;
}

/** Straight up or down, it keeps the side that it had. */
const SIDEWAYS = 0.05;
const LONGEST_CLIP_SECONDS = 60;

export class Animator {
  private poses = new Map<number, Pose>();
  private earlier = new Map<number, Pose>();
  /** Clips that play once, over what the look says. */
  private readonly actions = new Map<number, { clip: string; since: number }>();
  private now = 0;

  play(entity: number, clip: string): void {
    this.actions.set(entity, { clip, since: performance.now() / 1000 });
  }

  /** Forgets whatever the last frame didn't draw. */
  beginFrame(): void {
    this.now = performance.now() / 1000;
    [this.earlier, this.poses] = [this.poses, new Map<number, Pose>()];
    for (const [entity, { since }] of this.actions)
      if (this.now - since > LONGEST_CLIP_SECONDS) this.actions.delete(entity);
  }

  draw({ pen, camera, scope }: Frame, { sprite, x, y, radius }: Figure, picture: Picture): void {
    const { look, subject, of, kind } = sprite;
    const flies = ["ballistic", "fly"].includes(kind?.mover ?? "");
    const turns = look.spin !== undefined || (typeof look.turn === "boolean" ? look.turn : flies);
    const pose = this.poseOf(
      of?.raw,
      scope.word(look.clip, subject) ?? "idle",
      of?.entity.yaw ?? 0,
    );
    const mirrored =
      look.flip === undefined ? pose.mirrored && !turns : scope.holds(look.flip, subject);
    const scale = (2 * radius) / picture.sheet.frame[0];
    pen.globalAlpha = sprite.opacity;
    pen.translate(x, y);
    if (turns) pen.rotate(-sprite.angle);
    pen.scale(mirrored ? -scale : scale, scale);
    const tint = scope.value(look.tint, subject) ?? false;
    const color =
      tint === true ? sprite.color : tint === false ? undefined : scope.color(look.tint, subject);
    picture.drawFrame(pen, this.frameOf(of?.raw ?? 0, pose, picture), color);
    camera.onScreen(pen);
    pen.globalAlpha = 1;
  }

  /** An area or a preview is no entity, and goes by the page's clock. */
  private poseOf(entity: number | undefined, clip: string, yaw: number): Pose {
    if (entity === undefined) return { clip, since: 0, mirrored: false };
    const old = this.earlier.get(entity);
    const across = Math.cos(yaw);
    const pose = {
      clip,
      since: old?.clip === clip ? old.since : this.now,
      mirrored: Math.abs(across) < SIDEWAYS ? (old?.mirrored ?? false) : across < 0,
    };
    this.poses.set(entity, pose);
    return pose;
  }

  private frameOf(entity: number, pose: Pose, { sheet }: Picture): number {
    const action = this.actions.get(entity);
    const once = clipOf(sheet, action?.clip);
    if (action && once && this.now - action.since < lengthOf(once.seconds))
      return frameAt(once, Math.max(0, this.now - action.since), false);
    const clip = clipOf(sheet, pose.clip) ?? clipOf(sheet, "idle");
    // So that a crowd doesn't breathe in step.
    const lead = pose.clip === "idle" && clip?.loop ? noise(entity, 0) * lengthOf(clip.seconds) : 0;
    return frameAt(clip, this.now - pose.since + lead);
  }
}
