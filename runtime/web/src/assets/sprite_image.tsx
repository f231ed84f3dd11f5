// A sprite among the page's elements.

import { useLayoutEffect, useRef } from "preact/hooks";
import { animate } from "../ui/parts.js";
import { clipOf, frameAt } from "./frames.js";
import { pictures, type Picture } from "./picture.js";

interface Props {
  name: string;
  clip?: string;
  tint?: string;
}

function paint(canvas: HTMLCanvasElement, picture: Picture, frame: number, tint?: string): void {
  const [width, height] = picture.sheet.frame;
  const scale = Math.min(canvas.width / width, canvas.height / height);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
  picture.drawFrame(pen, frame, tint, [0.5, 0.5]);
}

/** Fills its parent, plays the clip and follows edits. It is empty until the sprite has loaded. */
export function SpriteImage({ name, clip = "idle", tint }: Props) {
  const element = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    let age = 0;
    let shown: unknown[] = [];
    const refresh = (seconds: number) => {
      const [canvas, picture] = [element.current, pictures.get(name)];
      if (!canvas) return;
      const frame = frameAt(picture && clipOf(picture.sheet, clip), (age += seconds));
      const width = Math.round(canvas.clientWidth * devicePixelRatio);
      const height = Math.round(canvas.clientHeight * devicePixelRatio);
      const wanted = [picture, frame, width, height];
      if (wanted.every((part, index) => part === shown[index])) return;
      shown = wanted;
      Object.assign(canvas, { width, height });
      if (picture) paint(canvas, picture, frame, tint);
    };
    refresh(0);
    return animate(refresh);
  }, [name, clip, tint]);
  return <canvas ref={element} class="sprite-image" data-sprite={name} aria-hidden="true" />;
}
