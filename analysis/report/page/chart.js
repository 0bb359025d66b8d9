// Draws a figure with Chart.js. A figure is {title, note, x, y, series, marker}; an axis is {label, unit,
// logarithmic, max}, its unit the name of a format; a series is {name, style, colour, panel, points}.

const charts = [];

const SERIES_STYLES = {
  line: { showLine: true, borderWidth: 2, pointRadius: 0 },
  dashes: { showLine: true, borderWidth: 1.5, borderDash: [6, 4], pointRadius: 0 },
  marked_line: { showLine: true, borderWidth: 1.3, pointRadius: 2 },
  points: { borderWidth: 0, pointRadius: 2.5 },
  bars: { showLine: true, stepped: "before", fill: "start", borderWidth: 1, pointRadius: 0 },
};

function dataset(series) {
  const data = series.points.map(([x, y]) => ({ x, y }));
  const last = data[data.length - 1];
  if (series.style === "bars" && last) // The last bar needs a right edge.
    data.push({ x: last.x + (data.length > 1 ? data[1].x - data[0].x : 1), y: last.y, edge: true });
  return {
    label: series.name,
    data,
    borderColor: () => seriesColour(series.colour),
    backgroundColor: () => seriesColour(series.colour) + (series.style === "bars" ? "70" : ""),
    pointHoverRadius: 4,
    ...SERIES_STYLES[data.length === 1 ? "points" : series.style],
  };
}

// Chart.js counts in tens, which makes odd ticks of binary units and crowds a logarithmic axis.
function chooseTicks(scale, axis) {
  const binary = axis.unit === "bytes" || axis.unit === "rate";
  const values = [];
  if (!(scale.max > scale.min)) return;
  if (axis.logarithmic) {
    const base = binary ? 4 : 10;
    for (let value = base ** Math.ceil(Math.log(scale.min) / Math.log(base) - 1e-9); value <= scale.max; value *= base)
      values.push(value);
  } else {
    const unit = binary ? 1024 ** Math.max(0, Math.floor(Math.log2(scale.max) / 10)) : 1;
    const rough = scale.max / unit / 7, decade = 10 ** Math.floor(Math.log10(rough));
    let step = unit * decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
    if (axis.unit === "count" || binary) step = Math.max(step, 1);
    for (let i = 0; i * step <= scale.max * (1 + 1e-9); i++) values.push(i * step);
  }
  if (values.length > 1) scale.ticks = values.map((value) => ({ value }));
}

function scaleOptions(axis, vertical, lowest) {
  const label = format[axis.unit === "count" ? "brief" : axis.unit];
  return {
    type: axis.logarithmic ? "logarithmic" : "linear",
    min: axis.logarithmic ? lowest * (vertical ? 0.6 : 0.9) : 0,
    max: axis.max,
    suggestedMax: axis.logarithmic && axis.unit === "count" ? 10 : undefined,
    bounds: vertical && !axis.logarithmic ? "ticks" : "data",
    afterBuildTicks: (scale) => chooseTicks(scale, axis),
    title: { display: Boolean(axis.label), text: axis.label, color: () => themeValue("muted") },
    ticks: { callback: (value) => label(value), color: () => themeValue("muted"), maxRotation: 0 },
    grid: { color: () => themeValue("line"), drawBorder: false, tickLength: 4 },
  };
}

const legendLabels = (chart) => chart.data.datasets.map((data, datasetIndex) => ({
  datasetIndex,
  text: data.label,
  hidden: !chart.isDatasetVisible(datasetIndex),
  fontColor: themeValue("text"),
  fillStyle: data.borderDash ? "transparent" : data.borderColor(),
  strokeStyle: data.borderColor(),
  lineWidth: 1,
  lineDash: data.borderDash && [2, 2],
}));

// A plugin that draws a labelled upright line.
const marker = ({ x, label }) => ({
  beforeDatasetsDraw({ ctx, chartArea: area, scales }) {
    const at = scales.x.getPixelForValue(x), onLeft = at > area.left + area.width / 2;
    ctx.save();
    ctx.fillStyle = themeValue("accent");
    ctx.fillRect(at - 0.5, area.top, 1, area.height);
    ctx.font = `12px ${Chart.defaults.font.family}`;
    ctx.textAlign = onLeft ? "right" : "left";
    ctx.fillText(label, at + (onLeft ? -6 : 6), area.top + 0.7 * area.height);
    ctx.restore();
  },
});

function chartOptions(figure, series) {
  const lowest = (index) => series.flatMap(({ points }) => points)
    .reduce((low, point) => (point[index] > 0 ? Math.min(low, point[index]) : low), index ? 1 : Infinity);
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", intersect: false, axis: series[0]?.style === "bars" ? "x" : "xy" },
    scales: { x: scaleOptions(figure.x, false, lowest(0)), y: scaleOptions(figure.y, true, lowest(1)) },
    plugins: {
      legend: {
        display: true,
        align: "end",
        labels: { boxWidth: 10, boxHeight: 10, generateLabels: legendLabels },
      },
      tooltip: {
        filter: (item) => !item.raw.edge,
        callbacks: {
          title: ([item]) => (item ? `${figure.x.label}: ${format[figure.x.unit](item.parsed.x)}` : ""),
          label: (item) => ` ${item.dataset.label}: ${format[figure.y.unit](item.parsed.y)}`,
        },
      },
    },
  };
}

// Returns the canvas in its frame, and a function that shows a Chart.js configuration on it.
function plot(label, tall) {
  const canvas = element("canvas", { role: "img", "aria-label": label });
  let chart;
  function show(configuration) {
    // Chart.js measures the canvas, so it waits until the caller has put that in the page.
    queueMicrotask(() => {
      if (chart) charts.splice(charts.indexOf(chart), 1)[0].destroy();
      charts.push(chart = new Chart(canvas, { type: "scatter", ...configuration }));
    });
  }
  return { frame: block(tall ? "div.plot.tall" : "div.plot", canvas), canvas, show };
}

// `views` are [label, figure] pairs to choose among.
function viewsCard(title, views, tall) {
  const { frame, show } = plot(title, tall);
  const remark = block("p.note");
  function choose(index) {
    const figure = views[index][1];
    remark.textContent = figure.note || "";
    show({
      data: { datasets: figure.series.map(dataset) },
      options: chartOptions(figure, figure.series),
      plugins: figure.marker ? [marker(figure.marker)] : [],
    });
  }
  choose(0);
  return card(title, choice(views.map(([label]) => label), choose), frame, remark);
}

function figureCard(figure) {
  if (!figure.series.length) return card(figure.title, null, nothing(figure.note));
  const panels = [...new Set(figure.series.map((series) => series.panel))];
  return viewsCard(figure.title, panels.map((panel) =>
    [panel, { ...figure, series: figure.series.filter((series) => series.panel === panel) }]));
}
