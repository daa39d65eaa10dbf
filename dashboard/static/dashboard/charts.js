// Line charts, in the page's own colours. `format` and `drawBands` are the simulator's.

const plots = new Map();
const resizer = new ResizeObserver((changes) => {
  for (const { target } of changes) plots.get(target)?.setSize(sizeIn(target));
});

const sizeIn = (holder) => ({ width: holder.clientWidth, height: 250 });
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function plotIn(holder, hidden) {
  const { steps, lines, unit, fromZero, across } = JSON.parse(holder.dataset.chart);
  for (const line of lines) line.colour = colour(`series-${line.series}`);
  const font = `12px ${getComputedStyle(holder).fontFamily}`;
  const axis = { font, stroke: colour("muted"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const reach = lines.flatMap((line) => line.mean.flatMap((y, i) => (y === null ? [] : [y - line.margin[i], y + line.margin[i]])));
  if (fromZero) reach.push(0);
  const [low, high] = uPlot.rangeNum(Math.min(...reach), Math.max(...reach), 0.05, true);
  const banded = lines.some((line) => line.margin.some(Boolean));
  const written = (value) => (value === null ? "–" : format(unit ? Number(value.toPrecision(3)) : value) + unit);
  const options = {
    ...sizeIn(holder),
    padding: [10, 16, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: { range: unit ? [Math.max(low, 0), Math.min(high, 100)] : [low, high] } },
    axes: [
      { ...axis, grid: { show: false }, size: 26, label: across, labelFont: font, labelSize: 20, values: (_, ticks) => ticks.map((tick) => (tick % 1 ? "" : format(tick))) },
      { ...axis, size: 52, values: (_, ticks) => ticks.map(written) },
    ],
    // Away from the pointer, the legend shows where each line ends.
    series: [
      { label: across === "Allocations" ? "After" : across, value: (_, step) => (step ?? steps.at(-1)).toLocaleString("en") },
      ...lines.map((line) => ({
        label: line.name,
        show: !hidden.includes(line.name),
        stroke: line.colour,
        dash: line.dash.map((length) => length * devicePixelRatio),
        width: 2,
        points: { show: steps.length < 8 },
        value: (_, value, __, at) => written(at === null ? line.mean.at(-1) : value),
      })),
    ],
    legend: { markers: { dash: (_, at) => (lines[at - 1]?.dash.length ? "dotted" : "solid") } },
    hooks: { drawAxes: banded ? [(plot) => drawBands(plot, steps, lines)] : [] },
  };
  return new uPlot(options, [steps, ...lines.map((line) => line.mean)], holder);
}

// A line that its reader has clicked away stays away after a refresh.
function drawCharts() {
  const hidden = {};
  for (const [holder, plot] of plots) {
    hidden[holder.id] = plot.series.filter((series) => !series.show).map((series) => series.label);
    plot.destroy();
  }
  plots.clear();
  resizer.disconnect();
  for (const holder of document.querySelectorAll("[data-chart]")) {
    plots.set(holder, plotIn(holder, hidden[holder.id] ?? []));
    resizer.observe(holder);
  }
}

drawCharts();
document.addEventListener("htmx:afterSwap", drawCharts);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawCharts);
