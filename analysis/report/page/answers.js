// The first screen, in the order of the terminal's: how it ended, where its time went, and on what.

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

function outcomeCard({ summary, tables: { last_failures: failures } }) {
  return summary.outcome && block("div.card.warnings.outcome", block("strong", summary.outcome),
    failures.length > 0 && block("ul", failures.map(({ text }) => block("li", block("code", breakable(text))))));
}

function verdictCard({ summary }) {
  const remarks = [
    summary.cpu_ns !== null && summary.threads > 1 && `The times of ${counted(summary.threads, "thread")} are added up.`,
    summary.estimated_tracer_share !== null && `Tracing took about ${format.share(summary.estimated_tracer_share)} of the run.`,
    summary.time_note,
  ];
  return summary.verdict && block("div.card.answer", block("strong", summary.verdict), timeBar(summary),
    note(remarks.filter(Boolean).join(" ")));
}

function totalTiles({ summary: totals, blocks }) {
  const tile = (label, value, detail) =>
    block("div.card.tile", block("span", label), block("b", value), block("span", detail));
  const calls = totals.source !== "blocks";
  return block("div.tiles",
    calls && tile("Read from files", format.bytes(totals.bytes_read), `in ${counted(totals.reads, "call")}`),
    totals.storage_bytes_read !== null && tile("Came from storage", format.bytes(totals.storage_bytes_read),
      totals.storage_bytes_read ? "with readahead and mapped pages" : "as the kernel counts it"),
    calls && tile("Written to files", format.bytes(totals.bytes_written),
      `in ${counted(totals.writes, "call")}${totals.syncs ? `, with ${counted(totals.syncs, "sync")}` : ""}`),
    tile("Blocks touched", format.bytes(blocks.distinct * blocks.block_size),
      calls ? `in ${counted(totals.files_accessed, "file")}` : counted(blocks.distinct, "block")),
    !calls && tile("References", format.count(blocks.references), `to blocks of ${format.bytes(blocks.block_size)}`),
    totals.map_bytes_read > 0 && tile(`Read by mapping${totals.map_exact ? "" : ", at most"}`,
      format.bytes(totals.map_bytes_read), `${format.bytes(totals.map_code_bytes_read)} of it is code`),
    totals.map_bytes_written > 0 && tile(`Written by mapping${totals.map_exact ? "" : ", at most"}`,
      format.bytes(totals.map_bytes_written), "apart from writes"),
    calls && tile("Calls", format.count(totals.calls), `${format.count(totals.errors)} failed`));
}

function placesCard({ tables: { top_places: places } }) {
  const label = (place) => (place.file_id ? fileLink(place.file_id, place.path)
    : [block("code", breakable(`${place.path}/`)), ` (${counted(place.files, place.partial ? "other file" : "file")})`]);
  const used = (verb, heading) => {
    for (const place of places) place[verb] = place[`bytes_${verb}`] + place[`ranked_map_bytes_${verb}`];
    return column(verb, heading, "bytes", { isBound: (place) => place.bytes_used_is_bound && place[`ranked_map_bytes_${verb}`] });
  };
  return places.length > 0 && card("Where the I/O went", null, shortTable("File or folder", places.slice(0, 6), label, [
    used("read", "Read"),
    used("written", "Written"),
    minorColumn("storage_bytes_read", "From storage", "bytes"),
    column("total_ns", "Time", "nanoseconds"),
  ]));
}

const cacheSummary = (data) => (data.blocks.verdict === "sized" || data.summary.source === "blocks") &&
  card("Cache", null, block("p", `${data.blocks.sentence} ${data.blocks.caveat}`));

function warningsCard({ summary: { warnings, warning_count: count } }) {
  const more = count > warnings.length ? [`${count - warnings.length} more are in summary.json.`] : [];
  return count > 0 && block("div.card.warnings",
    block("ul", [...warnings, ...more].map((warning) => block("li", warning))));
}

function findingItem(finding) {
  const line = (label, value) => value && block("p.line", block("span.label", label), value);
  const cost = finding.estimated_cost_ns ? `, about ${format.nanoseconds(finding.estimated_cost_ns)}` : "";
  return block("li",
    block("header", block("h3", finding.title), block("span.cost", `costs ${counted(finding.calls, "call")}${cost}`)),
    line("Where", fileLink(finding.file_id, finding.subject)),
    line("Process", finding.file_id && finding.process_id && processLink(finding.process_id, finding.process)),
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
  return [pageHeading, outcomeCard, verdictCard, totalTiles, placesCard, findingsCard, cacheSummary, warningsCard,
    throughputCard].map((part) => part(data));
}
