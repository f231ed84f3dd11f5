// The last two minutes of tick time and bandwidth, for the server or for a room.

import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { bytes } from "../ui/parts.js";
import { usePoll, type Series } from "./api.js";

interface Chart {
  title: string;
  /** The label of each measure. */
  lines: Record<string, string>;
  /** The axis reaches at least this high. */
  least: number;
  format: (value: number) => string;
}

const HEIGHT = 110;
const COLORS = ["#6ee7c8", "#ffd479"];
const CHARTS: Chart[] = [
  {
    title: "Tick time",
    lines: { tick_ms: "mean", tick_max_ms: "worst" },
    least: 0.1,
    format: (ms) => `${Number(ms.toPrecision(2))} ms`,
  },
  {
    title: "Bandwidth",
    lines: { bytes_out: "out", bytes_in: "in" },
    least: 100,
    format: (count) => `${bytes(count)}/s`,
  },
];

function optionsOf({ lines, least, format }: Chart, width: number): uPlot.Options {
  const axis = {
    stroke: "#98a3c0",
    grid: { stroke: "#ffffff10", width: 1 },
    ticks: { show: false },
    font: "11px system-ui",
  };
  const time = (seconds: number) =>
    new Date(seconds * 1000).toLocaleTimeString(undefined, { hour12: false });
  return {
    width,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false } },
    legend: { show: false },
    scales: { y: { range: (_plot, _lowest, highest) => [0, Math.max(highest * 1.15, least)] } },
    axes: [
      { ...axis, size: 22, space: 90, values: (_plot, ticks) => ticks.map(time) },
      { ...axis, size: 74, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      ...Object.keys(lines).map((_line, index) => ({
        stroke: COLORS[index],
        fill: index === 0 ? "#6ee7c818" : undefined,
        width: 1.5,
        points: { show: false },
      })),
    ],
  };
}

function Plot({ chart, series }: { chart: Chart; series: Series }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  useEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const made = (plot.current = new uPlot(optionsOf(chart, element.clientWidth), [[]], element));
    const sizes = new ResizeObserver(() => {
      made.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [chart]);
  useEffect(() => {
    plot.current?.setData([
      series.time ?? [],
      ...Object.keys(chart.lines).map((line) => series[line] ?? []),
    ]);
  }, [chart, series]);

  return (
    <section class="panel plot">
      <div class="row">
        <h3 class="grow">{chart.title}</h3>
        {Object.entries(chart.lines).map(([line, label], index) => (
          <small style={{ color: COLORS[index] }}>
            {label} {chart.format(series[line]?.at(-1) ?? 0)}
          </small>
        ))}
      </div>
      <div ref={holder} />
    </section>
  );
}

export function Plots({ path }: { path: string }) {
  const { data } = usePoll<Series>(path);
  return (
    <div class="plots">
      {CHARTS.map((chart) => (
        <Plot chart={chart} series={data ?? {}} />
      ))}
    </div>
  );
}
