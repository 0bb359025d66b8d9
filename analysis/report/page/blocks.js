// The sections on block references: how they are spread, and what a cache would make of them.

const figureNamed = (data, name) => data.figures.find((figure) => figure.name === name);

function hitRatioCard(data) {
  const figure = figureNamed(data, "blkdf3");
  const view = (logarithmic) => [logarithmic ? "logarithmic" : "linear", {
    ...figure,
    x: { ...figure.x, logarithmic },
    note: `${figure.note} opt knows the future: it is the bound for any real cache. Press a name to hide its line.`,
  }];
  return viewsCard(figure.title, [view(figure.x.logarithmic), view(!figure.x.logarithmic)], true);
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
    stands: (row) => name !== "opt" && row[name] - row.lru > 0.01 + row.error / 50 &&
      format.ratio(row[name]) === format.ratio(row.best),
  });
  return tableCard("Hit ratios", rows, [
    column("size", "Cache", "bytes"),
    column("share", "Of the blocks", "ratio"),
    ...policies.map(policyColumn),
    column("error", "Error", "points"),
  ], { fixed: true, remark: `The best at a size stands out if it is clearly ahead of lru. ${blocks.estimate_note}` });
}

function cacheAnswer({ blocks }) {
  const details = [
    blocks.caveat,
    blocks.verdict === "sized" && `No cache can pass a hit ratio of ${format.ratio(blocks.best_hit_ratio)}.`,
    blocks.verdict === "sized" &&
      `The busiest tenth of the blocks takes ${format.share(blocks.top_tenth_share)} of the references.`,
    blocks.verdict !== "sized" && blocks.cache_blocks > 0 && "The figures below describe this trace alone.",
  ];
  return block("div.card.answer", block("strong", blocks.sentence), details.filter(Boolean).join(" "));
}

function cacheSection(data) {
  const reused = data.blocks.references > data.blocks.distinct;
  return data.blocks.references > 0 && [cacheAnswer(data), reused && hitRatioCard(data), reused && hitRatioTable(data)];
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
