function format(value) {
  const size = Math.abs(value);
  const notation = size >= 1e15 || (size && size < 1e-4) ? "scientific" : size >= 1e5 ? "compact" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: 4, notation });
}

// Painted under the lines rather than added as series, which would crowd the legend.
function drawBands(plot, steps, lines) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  lines.forEach((line, at) => {
    if (!plot.series[at + 1].show) return;
    const edge = (side) => steps.map((step, i) => [step, line.mean[i] + side * line.margin[i]]);
    ctx.beginPath();
    for (const [x, y] of [...edge(1), ...edge(-1).reverse()]) {
      ctx.lineTo(plot.valToPos(x, "x", true), plot.valToPos(y, "y", true));
    }
    ctx.fillStyle = line.colour + "26";
    ctx.fill();
  });
  ctx.restore();
}

function drawChart(holder) {
  const { steps, lines, unit } = JSON.parse(holder.dataset.plot);
  const font = "12px system-ui, sans-serif";
  const axis = { font, stroke: "#55606e", grid: { stroke: "#eceff2", width: 1 }, ticks: { show: false } };
  const size = () => ({ width: holder.clientWidth, height: 300 });
  const reach = lines.flatMap((line) => line.mean.flatMap((y, i) => [y - line.margin[i], y + line.margin[i]]));
  const fromZero = uPlot.rangeNum(Math.min(0, ...reach), Math.max(0, ...reach), 0.05, true);
  const options = {
    ...size(),
    padding: [10, 20, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false, range: [0, steps.at(-1)] }, y: { range: unit ? [0, 100] : fromZero } },
    axes: [
      { ...axis, size: 28, label: "Allocations", labelFont: font, labelSize: 22, values: (_, ticks) => ticks.map(format) },
      { ...axis, size: 56, values: (_, ticks) => ticks.map((tick) => format(tick) + unit) },
    ],
    // Away from the pointer, the legend shows where each line ends.
    series: [
      { label: "After", value: (_, step) => (step ?? steps.at(-1)).toLocaleString("en") },
      ...lines.map((line) => ({
        label: line.name,
        stroke: line.colour,
        dash: line.dash.map((length) => length * devicePixelRatio),
        width: 2,
        points: { show: steps.length < 12 },
        value: (_, value) => format(value ?? line.mean.at(-1)) + unit,
      })),
    ],
    legend: { markers: { dash: (_, at) => ["solid", "dashed", "dotted", "dashed"][(at + 3) % 4] } },
    hooks: { drawAxes: [(plot) => drawBands(plot, steps, lines)] },
  };
  const plot = new uPlot(options, [steps, ...lines.map((line) => line.mean)], holder);
  new ResizeObserver(() => plot.setSize(size())).observe(holder);
}

document.querySelectorAll("[data-plot]").forEach(drawChart);
