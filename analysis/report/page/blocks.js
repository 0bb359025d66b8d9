// The sections on block references: how they are spread, and what a cache would make of them.

const figureNamed = (data, name) => data.figures.find((figure) => figure.name === name);

function hitRatioCard(data) {
  const figure = figureNamed(data, "blkdf3");
  const bytesPerPercent = data.blocks.distinct * data.blocks.block_size / 100;
  const series = figure.series.map((one) =>
    ({ ...one, points: one.points.map(([x, y]) => [x * bytesPerPercent, y]) }));
  const enough = data.blocks.cache_blocks * data.blocks.block_size;
  const view = (logarithmic) => ({
    ...figure,
    series,
    marker: { x: enough, label: `${format.bytes(enough)} is enough` },
    x: { label: "Cache size", unit: "bytes", logarithmic },
    note: `${figure.note} opt knows the future: it is the bound for any real cache. Click a name to hide its line.`,
  });
  return viewsCard(figure.title, [["linear", view(false)], ["logarithmic", view(true)]], true);
}

function hitRatioTable({ blocks, cache }) {
  const policies = Object.keys(cache[0].hit_ratios);
  const rows = cache.map((row) => ({
    size: row.blocks * blocks.block_size,
    share: row.blocks / blocks.distinct,
    ...row.hit_ratios,
    error: 100 * row.error,
    best: Math.max(...policies.filter((name) => name !== "opt").map((name) => row.hit_ratios[name])),
  }));
  const policyColumn = (name) => column(name, name, "ratio", {
    always: true,
    stands: (row) => name !== "opt" && format.ratio(row[name]) === format.ratio(row.best) && row.share < 1,
  });
  return tableCard("Hit ratios", rows, [
    column("size", "Cache", "bytes"),
    column("share", "Of the blocks", "ratio"),
    ...policies.map(policyColumn),
    column("error", "Error", "points"),
  ], { fixed: true, remark: `The best at each size stands out. ${blocks.estimate_note}` });
}

function cacheSection(data) {
  return data.blocks.references > data.blocks.distinct && [hitRatioCard(data), hitRatioTable(data)];
}

function blocksSection(data) {
  const cardOf = (name) => figureCard(figureNamed(data, name));
  return data.blocks.references > 0 && [
    accessMapCard(data.figures.filter((figure) => figure.map), data),
    block("div.columns", ["working_set", "blkdf1"].map(cardOf)),
    block("div.columns", ["blkdf2", "blkdf2_cdf"].map(cardOf)),
    cardOf("blkdf4"),
  ];
}
