import type { ComponentChildren } from "preact";

export function Logo({ children }: { children?: ComponentChildren }) {
  return (
    <span class="logo">
      <img src="icon.svg" alt="" />
      Moontick {children}
    </span>
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function bytes(count: number): string {
  if (count < 1000) return `${Math.round(count)} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** For a form's `onSubmit`. */
export function submitted(action: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    action();
  };
}

/** Calls `draw` before every frame, with the seconds since the last. Returns how to stop. */
export function animate(draw: (seconds: number) => void): () => void {
  let last: number | undefined;
  let request = requestAnimationFrame(function frame(now) {
    request = requestAnimationFrame(frame);
    draw(Math.min((now - (last ?? now)) / 1000, 0.25));
    last = now;
  });
  return () => {
    cancelAnimationFrame(request);
  };
}

/** A browser may refuse storage altogether. The pages then work, and forget. */
export function recall(
  storage: "localStorage" | "sessionStorage",
  key: string,
): string | undefined {
  try {
    return window[storage].getItem(`moontick.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(
  storage: "localStorage" | "sessionStorage",
  key: string,
  value: string,
): void {
  try {
    window[storage].setItem(`moontick.${key}`, value);
  } catch {
    // See `recall`.
  }
}
