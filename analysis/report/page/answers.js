// The first screen: what ran, its totals, what cache it wants, and what it does badly.

function pageHeading({ summary }) {
  const sources = { launch: "Traced live", attach: "Attached", log: "Replayed from a log", blocks: "A block trace" };
  const title = summary.title || "Report";
  document.title = `${title} · stctrace`;
  const facts = [
    sources[summary.source],
    summary.duration_ns > 0 && format.nanoseconds(summary.duration_ns),
    summary.processes > 0 && counted(summary.processes, "process", "processes"),
    summary.hosts > 1 && counted(summary.hosts, "host"),
    `stctrace ${summary.version}`,
  ];
  return block("header",
    element("h1", { title }, title),
    summary.command !== title && block("code", summary.command),
    block("p.muted", facts.filter(Boolean).join(" · ")));
}

function totalTiles({ summary: totals, blocks }) {
  const tile = (label, value, detail) =>
    block("div.card.tile", block("span", label), block("b", value), block("span", detail));
  const calls = totals.source !== "blocks";
  return block("div.tiles",
    calls && tile("Read from files", format.bytes(totals.bytes_read), `in ${counted(totals.reads, "call")}`),
    calls && tile("Written to files", format.bytes(totals.bytes_written), `in ${counted(totals.writes, "call")}`),
    tile("Blocks touched", format.bytes(blocks.distinct * blocks.block_size),
      calls ? `in ${counted(totals.files_accessed, "file")}` : counted(blocks.distinct, "block")),
    !calls && tile("References", format.count(blocks.references), `to blocks of ${format.bytes(blocks.block_size)}`),
    totals.mapped_bytes > 0 && tile("Mapped from files", format.bytes(totals.mapped_bytes), "apart from reads"),
    calls && tile("Calls", format.count(totals.calls), `${format.count(totals.errors)} failed`),
    totals.call_ns > 0 && tile("Time in calls", format.nanoseconds(totals.call_ns),
      totals.syncs ? `${format.nanoseconds(totals.sync_ns)} in ${counted(totals.syncs, "sync")}` : "waits included"),
    totals.estimated_tracer_share !== null &&
      tile("Tracer's share", format.share(totals.estimated_tracer_share), "estimated"));
}

function cacheAnswer({ blocks }) {
  const size = (count) => format.bytes(count * blocks.block_size);
  const details = blocks.cache_blocks ? [
    `Its hit ratio is ${format.ratio(blocks.hit_ratio)}, and no cache can pass ${format.ratio(blocks.best_hit_ratio)}.`,
    blocks.lru_cache_blocks > 1.05 * blocks.cache_blocks && `For the same, lru needs ${size(blocks.lru_cache_blocks)}.`,
    blocks.distinct >= 10 &&
      `The busiest tenth of the blocks takes ${format.share(blocks.top_tenth_share)} of the references.`,
  ] : [];
  return block("div.card.answer", block("strong", blocks.sentence), details.filter(Boolean).join(" "));
}

function warningsCard({ summary: { warnings, warning_count: count } }) {
  const more = count > warnings.length ? [`${count - warnings.length} more are in summary.json.`] : [];
  return count > 0 && block("div.card.warnings",
    block("ul", [...warnings, ...more].map((warning) => block("li", warning))));
}

function findingItem(finding) {
  const line = (label, value) => value && block("p.line", block("span.label", label), value);
  const cost = finding.estimated_cost_ns ? `, about ${format.nanoseconds(finding.estimated_cost_ns)}` : "";
  return block("li",
    block("span.cost", `costs ${counted(finding.calls, "call")}${cost}`),
    block("h3", finding.title),
    line("Where", block("code", finding.subject)),
    line("Evidence", finding.evidence),
    line("Call site", finding.call_site && block("code", finding.call_site)),
    line("Cure", finding.cure));
}

function findingsCard({ summary, tables: { findings } }) {
  if (!summary.calls) return null;
  return findings.length ? card("Findings, costliest first", null, block("ol.findings", findings.map(findingItem)))
    : card("Findings", null, block("p.muted", "None of the costly habits that stctrace looks for."));
}

function throughputCard({ summary, tables: { throughput } }) {
  if (!summary.duration_ns || throughput.length < 2) return null;
  const merged = Math.ceil(throughput.length / 200), width = merged * throughput[0].width_ns / 1e9;
  function series(name, key, colour) {
    const points = [];
    throughput.forEach((bin, i) => {
      points[Math.floor(i / merged)] ??= [bin.start_ns / 1e9, 0];
      points[points.length - 1][1] += bin[key] / width;
    });
    return { name, style: "bars", colour, points };
  }
  const view = (unit, label, ...all) => ({
    x: { label: "Time", unit: "seconds" },
    y: { unit, label },
    series: all.filter(({ points }) => points.some(([, y]) => y)),
  });
  const views = [
    ["bytes", view("rate", "", series("reads", "bytes_read", COLOUR.reads), series("writes", "bytes_written", COLOUR.writes))],
    ["calls", view("count", "Calls a second", series("calls", "calls", COLOUR.first))],
  ].filter(([, figure]) => figure.series.length);
  return views.length > 0 && viewsCard("Throughput", views);
}

function answersSection(data) {
  return [pageHeading, totalTiles, cacheAnswer, findingsCard, warningsCard, throughputCard].map((part) => part(data));
}
