// What is wrong with a page's layout, by its rectangles. It runs in the page, in either browser.

export const SIZES = [
  { width: 1280, height: 720 },
  { width: 390, height: 844 },
  { width: 844, height: 390 },
];

/**
 * No two of `panels` may overlap, and no control may be small. All of `inSight` must be there, whole
 * and on the screen, with no scrolling.
 */
export function layoutFaults({ panels, inSight }: { panels: string; inSight: string[] }): string[] {
  const [SLACK, FINGER] = [0.6, 44];
  const faults: string[] = [];
  const name = (it: Element) =>
    `${it.localName}.${it.className} "${it.textContent?.slice(0, 24) ?? ""}"`;
  const shown = (selector: string) =>
    [...document.querySelectorAll(selector)].filter((it) => it.getClientRects().length > 0);
  const common = (a: DOMRect, b: DOMRect) => {
    const [x, y] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
    const [right, bottom] = [Math.min(a.right, b.right), Math.min(a.bottom, b.bottom)];
    return new DOMRect(x, y, Math.max(right - x, 0), Math.max(bottom - y, 0));
  };
  const unclipped = (it: Element) => {
    let box = it.getBoundingClientRect();
    // What is fixed may escape those around it, so ask the browser whether it does.
    const { left, right, top, bottom, width, height } = box;
    const edges = [
      [left + 1, top + height / 2],
      [right - 1, top + height / 2],
      [left + width / 2, top + 1],
      [left + width / 2, bottom - 1],
    ] as const;
    const isHit = ([x, y]: readonly [number, number]) =>
      it.contains(document.elementFromPoint(x, y));
    if (getComputedStyle(it).position === "fixed" && edges.every(isHit)) return box;
    for (let above = it.parentElement; above; above = above.parentElement)
      if (getComputedStyle(above).overflowY !== "visible")
        box = common(box, above.getBoundingClientRect());
    return box;
  };

  const all = shown(panels);
  all.forEach((panel, index) => {
    if (panel.scrollWidth > panel.clientWidth + 1) faults.push(`${name(panel)} is too narrow`);
    for (const other of all.slice(0, index)) {
      const { width, height } = common(unclipped(panel), unclipped(other));
      if (width > SLACK && height > SLACK) faults.push(`${name(panel)} overlaps ${name(other)}`);
    }
  });
  for (const control of shown("button, input, select, .stick")) {
    const { width, height } = control.getBoundingClientRect();
    if (Math.min(width, height) < FINGER - SLACK)
      faults.push(`${name(control)} is ${width} by ${height}`);
  }
  const screen = new DOMRect(0, 0, document.documentElement.clientWidth, innerHeight);
  if (document.documentElement.scrollWidth > screen.width) faults.push("it scrolls sideways");
  for (const selector of inSight) {
    if (shown(selector).length === 0) faults.push(`there is no ${selector}`);
    for (const it of shown(selector)) {
      const [whole, seen] = [it.getBoundingClientRect(), common(unclipped(it), screen)];
      const spills = it.scrollWidth > it.clientWidth + 1;
      if (spills || whole.width - seen.width > 1 || whole.height - seen.height > 1)
        faults.push(`${name(it)} is cut off`);
    }
  }
  return faults;
}

export const IN_A_MATCH = {
  panels: ".regions > * > *",
  inSight: [".menu button, .chip, .action, .card:enabled, .minimap, .stick, .held, .chat button"],
};

export const IN_THE_LOBBY = {
  panels: ".logo, .lobby > header label, .mode, .detail > *",
  inSight: [".logo", ".lobby > header input", ".play"],
};
