// Points at the charts.

function barAt(chart, share) {
  const [first, second] = chart.getDatasetMeta(0).data;
  const event = { native: true, x: first.x + share * (second.x - first.x), y: chart.chartArea.bottom - 1 };
  return chart.getElementsAtEventForMode(event, chart.options.interaction.mode, chart.options.interaction)[0].index;
}

function lastMark(map) {
  const { canvas, chartArea: area } = chartIn(map), tooltip = document.getElementById("tooltip");
  pointAt(canvas, area.right - 2, area.top + 2);
  return tooltip.hidden ? "nothing" : tooltip.lastChild.textContent;
}

async function visit() {
  const bars = chartIn(cardTitled("Throughput")), map = cardTitled("Access map");
  say("bar, left and right", `${barAt(bars, 0.1)} ${barAt(bars, 0.9)}`);
  say("write with all shown", lastMark(map));
  await activate(buttonNamed("reads", map));
  say("write with reads shown", lastMark(map));
}
