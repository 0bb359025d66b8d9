// Draws a figure with Chart.js. A figure is {title, note, x, y, series, marker}; an axis is {label, unit,
// logarithmic, min, max}, its unit the name of a format; a series is {name, style, colour, panel, points}.

const charts = [];
const hasCharts = typeof Chart !== "undefined"; // stctrace can be built without it.

const SERIES_STYLES = {
  line: { showLine: true, borderWidth: 2, pointRadius: 0 },
  dashes: { showLine: true, borderWidth: 1.5, borderDash: [6, 4], pointRadius: 0 },
  marked_line: { showLine: true, borderWidth: 1.3, pointRadius: 2 },
  points: { borderWidth: 0, pointRadius: 2.5 },
  dots: { borderWidth: 0, pointRadius: 1.4 },
  bars: { showLine: true, stepped: "before", fill: "start", borderWidth: 1, pointRadius: 0 },
};

// A bar's point is its left edge, so the nearest point would be the next bar's for half of its width.
if (hasCharts) Chart.Interaction.modes.bar = (chart, event) => {
  const { x } = Chart.helpers.getRelativePosition(event, chart);
  return chart.getSortedVisibleDatasetMetas().flatMap(({ data, index: datasetIndex }) => {
    const index = Math.min(data.findLastIndex((point) => point.x <= x), Math.max(data.length - 2, 0));
    return index < 0 ? [] : [{ element: data[index], datasetIndex, index }];
  });
};

// Frees the charts inside a node that is leaving the page for good.
function dropCharts(node) {
  for (const chart of charts.filter(({ canvas }) => node.contains(canvas)))
    charts.splice(charts.indexOf(chart), 1)[0].destroy();
}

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
    const most = scale.isHorizontal() && scale.chart.width < 500 ? 4 : 7;
    const rough = (scale.max - scale.min) / unit / most, decade = 10 ** Math.floor(Math.log10(rough));
    let step = unit * decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
    if (axis.unit === "count" || binary) step = Math.max(step, 1);
    for (let i = Math.ceil(scale.min / step); i * step <= scale.max * (1 + 1e-9); i++) values.push(i * step);
  }
  if (values.length > 1) scale.ticks = values.map((value) => ({ value }));
}

function scaleOptions(axis, vertical, lowest) {
  const label = format[axis.unit === "count" ? "brief" : axis.unit];
  return {
    type: axis.logarithmic ? "logarithmic" : "linear",
    min: axis.logarithmic ? lowest * (vertical ? 0.6 : 0.9) : axis.min ?? 0,
    max: axis.max,
    suggestedMax: axis.unit !== "count" ? undefined : axis.logarithmic ? 10 : 1,
    bounds: vertical && !axis.logarithmic ? "ticks" : "data",
    afterBuildTicks: (scale) => chooseTicks(scale, axis),
    title: { display: Boolean(axis.label), text: axis.label, color: () => themeValue("muted") },
    ticks: { callback: (value) => label(value), color: () => themeValue("muted"), maxRotation: 0 },
    grid: { color: () => themeValue("line"), drawBorder: false, tickLength: 4 },
  };
}

// A key to one series. With `hidden`, a set of names, it is a button that takes the series out or back.
function legendKey(series, hidden, onChange) {
  const style = `--colour: var(--series-${series.colour})`, name = series.style === "dashes" ? "key.dashed" : "key";
  if (!hidden) return element(`span.${name}`, { style }, series.name);
  const onclick = () => {
    if (!hidden.delete(series.name)) hidden.add(series.name);
    button.setAttribute("aria-pressed", !hidden.has(series.name));
    onChange();
  };
  const button = element(`button.${name}`,
    { type: "button", style, "aria-pressed": !hidden.has(series.name), onclick }, series.name);
  return button;
}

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
    interaction: { mode: series[0]?.style === "bars" ? "bar" : "nearest", intersect: false, axis: "xy" },
    scales: { x: scaleOptions(figure.x, false, lowest(0)), y: scaleOptions(figure.y, true, lowest(1)) },
    plugins: {
      legend: { display: false },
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
  if (!hasCharts)
    return { frame: block("p.note", "There is no chart, since this stctrace was built without Chart.js."), canvas, show() {} };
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

// `views` are [label, figure] pairs to choose among. A series that is hidden in one is so in all.
function viewsCard(title, views, tall) {
  const { frame, canvas, show } = plot(title, tall);
  const remark = block("p.note"), legend = block("div.legend"), hidden = new Set();
  function update() {
    if (!hasCharts) return;
    const chart = Chart.getChart(canvas);
    chart.data.datasets.forEach((data) => Object.assign(data, { hidden: hidden.has(data.label) }));
    chart.update();
  }
  function choose(index) {
    const figure = views[index][1], caption = figure.series[0]?.caption;
    remark.textContent = `${caption ? `${caption[0].toUpperCase()}${caption.slice(1)}. ` : ""}${figure.note || ""}`;
    legend.replaceChildren(...figure.series.map((series) => legendKey(series, hidden, update)));
    show({
      data: { datasets: figure.series.map((series) => ({ ...dataset(series), hidden: hidden.has(series.name) })) },
      options: chartOptions(figure, figure.series),
      plugins: figure.marker ? [marker(figure.marker)] : [],
    });
  }
  choose(0);
  return card(title, choice(views.map(([label]) => label), choose), legend, frame, remark);
}

function figureCard(figure) {
  if (!figure.series.length) return card(figure.title, null, nothing(figure.note));
  const panels = [...new Set(figure.series.map((series) => series.panel))];
  return viewsCard(figure.title, panels.map((panel) =>
    [panel, { ...figure, series: figure.series.filter((series) => series.panel === panel) }]));
}
