// What a row of a file or a process opens to.

const TIME_PARTS = [
  column("compute_ns", "Computing", "nanoseconds", { colour: COLOUR.first }),
  column("file_io_ns", "File I/O", "nanoseconds", { colour: COLOUR.reads }),
  column("syncing_ns", "Syncs", "nanoseconds", { colour: COLOUR.writes }),
  column("cpu_wait_ns", "Waiting for a CPU", "nanoseconds", { colour: COLOUR.second }),
  column("other_wait_ns", "Other waits", "nanoseconds", { colour: COLOUR.all }),
  column("tracer_delay_ns", "Tracing", "nanoseconds", { colour: COLOUR.both }),
];

const STORAGE_COLUMNS = [
  column("storage_bytes_read", "From storage", "bytes"),
  column("storage_bytes_written", "For storage", "bytes"),
];

const FILE_FACTS = [
  column("id", "Id", "id"),
  column("type", "Type", "text"),
  column("pattern", "Pattern", "text"),
  column("size", "Size", "bytes"),
  column("requests_under_256", "Requests under 256 B"),
  column("requests_under_4k", "256 B to under 4 KiB"),
  column("requests_under_64k", "4 KiB to under 64 KiB"),
  column("requests_under_1m", "64 KiB to under 1 MiB"),
  column("requests_from_1m", "1 MiB and more"),
  column("sequential", "Sequential requests"),
  column("strided", "Strided requests"),
  column("random", "Random requests"),
  column("distinct_blocks", "Distinct blocks"),
  column("reopens", "Reopenings"),
  column("seeks", "Seeks"),
  column("errors", "Errors"),
  column("storage_bytes_read", "From storage, estimated", "bytes"),
  column("storage_bytes_written", "For storage, estimated", "bytes"),
  column("async_reads", "Asynchronous reads"),
  column("async_writes", "Asynchronous writes"),
  column("mapped_bytes", "Mapped", "bytes"),
  column("sampled_resident_bytes", "Resident, sampled", "bytes"),
  column("fate", "Fate", "text"),
  column("lifetime_ns", "Lifetime", "nanoseconds"),
  column("assumed_offsets", "Assumed offsets"),
];

const PROCESS_FACTS = [
  column("command", "Command", "name"),
  column("executable", "Executable", "name"),
  column("start_ns", "Started at", "nanoseconds"),
  column("threads", "Threads"),
  column("bytes_read", "Read, with pipes and the like", "bytes"),
  column("bytes_written", "Written, with pipes and the like", "bytes"),
  ...STORAGE_COLUMNS,
  column("failed_lookups", "Failed lookups"),
  column("peak_descriptors", "Most descriptors open"),
];

const USE_COLUMNS = [
  column("bytes_read", "Read", "bytes"),
  column("bytes_written", "Written", "bytes"),
  minorColumn("opens", "Opens"),
  minorColumn("syncs", "Syncs"),
  column("total_ns", "Time", "nanoseconds"),
  minorColumn("first_ns", "First at", "nanoseconds"),
  minorColumn("last_ns", "Last at", "nanoseconds"),
];

const processLabel = (process) => `${process.pid} ${process.name}`.trim();

function processLink(id, name) {
  const process = report.processes.get(id);
  return rowLink("Process tree", process,
    process ? processLabel(process) : id ? `${name ?? ""} (id ${id})`.trim() : "later processes");
}

const fileLink = (id, path) => rowLink("Files", report.files.get(id), report.files.get(id)?.path ?? path);

// One bar, divided as the time was. It needs the CPU's times, which a log lacks.
function timeBar(row) {
  const parts = TIME_PARTS.filter((part) => row[part.key]);
  const swatch = (part) => `--colour: var(--series-${part.colour})`;
  return row.cpu_ns !== null && parts.length > 0 && block("div.time",
    element("div.bar", { "aria-hidden": true },
      parts.map((part) => element("span", { style: `flex: ${row[part.key] / 1e3}; ${swatch(part)}` }))),
    block("div.legend", parts.map((part) =>
      element("span.key", { style: swatch(part) }, `${part.label} `, block("b", cellText(row, part))))));
}

function usesTable(heading, key, id, count, label) {
  const all = report.tables.process_files, uses = all.filter((use) => use[key] === id);
  const moved = (use) => use.bytes_read + use.bytes_written, total = uses[0]?.[count];
  if (!uses.length) return all.total > all.length && note("process_files.csv has what there was no room for here.");
  return shortTable(heading, uses.sort((a, b) => moved(b) - moved(a)), label, USE_COLUMNS,
    total > uses.length && `${uses.length} of ${format.count(total)}; process_files.csv has all.`);
}

function latencyTable(file) {
  const rows = ["read", "write", "sync"].filter((kind) => file[`${kind}_max_ns`] !== null).map((kind) => ({
    kind: `${kind}s`,
    calls: file[`${kind}s`],
    ...Object.fromEntries(["ns", "p50_ns", "p99_ns", "max_ns"].map((key) => [key, file[`${kind}_${key}`]])),
  }));
  return shortTable("Times", rows, (row) => row.kind, [
    column("calls", "Calls"),
    column("ns", "In all", "nanoseconds"),
    column("p50_ns", "Median", "nanoseconds"),
    column("p99_ns", "99%", "nanoseconds"),
    minorColumn("max_ns", "Longest", "nanoseconds"),
  ]);
}

// A sample is its first and last moments, its highest offset, and runs of two steps for each kind.
function offsetsCard(file) {
  if (!report.offsets[file.id]) {
    return file.bytes_touched > 0 && file.reads + file.writes > 3 &&
      note("The page had no room for this file's offsets; --include narrows a report to it.");
  }
  const [first, last, highest, ...kinds] = report.offsets[file.id];
  const timed = report.summary.duration_ns !== null, scale = timed ? 1e-9 : 1, steps = report.offset_steps;
  const series = ["reads", "writes"].map((name, kind) => ({
    name,
    style: kinds[kind].length > 200 ? "dots" : "points",
    colour: COLOUR[name],
    points: Array.from({ length: kinds[kind].length / 2 }, (_, i) =>
      [scale * (first + (last - first) * kinds[kind][2 * i] / steps), highest * kinds[kind][2 * i + 1] / steps]),
  })).filter(({ points }) => points.length);
  const shown = series.reduce((sum, { points }) => sum + points.length, 0), all = file.reads + file.writes;
  return viewsCard("Offset of each access", [["", {
    x: { label: timed ? "Time" : "Event number", unit: timed ? "seconds" : "count", min: scale * first },
    y: { label: "Offset", unit: "bytes" },
    series,
    note: `${shown < 0.9 * all ? `A sample of ${format.count(shown)} of its ${format.count(all)} accesses. ` : ""}` +
      "Places are rounded to a thousandth of each axis.",
  }]]);
}

const fileDetails = (file) => [
  usesTable("Used by", "file_id", file.id, "of_file", (use) => processLink(use.process_id, use.name)),
  latencyTable(file),
  offsetsCard(file),
  factList(file, FILE_FACTS),
];

function failuresTable(process) {
  const LISTED = 25;
  const failures = report.tables.failures.filter((failure) => failure.process_id === process.id)
    .sort((a, b) => (a.error === "ENOENT") - (b.error === "ENOENT")).slice(0, LISTED);
  const shown = failures.reduce((sum, { count }) => sum + count, 0);
  const remark = shown < process.errors &&
    `${format.count(shown)} of its ${counted(process.errors, "failed call")}; failures.csv has all.`;
  return shortTable("Failed on", failures, (failure) => breakable(failure.path),
    [minorColumn("call", "Call", "text"), column("error", "Error", "text"), column("count", "Times")], remark) ||
    note(remark);
}

function threadsTable(process) {
  const threads = report.tables.threads.filter((thread) => thread.process_id === process.id);
  const label = (thread) => (thread.tid ? `${thread.tid} ${thread.name}` : counted(thread.threads, "later thread"));
  const working = (thread) => thread.compute_ns + thread.file_io_ns + thread.syncing_ns;
  const shown = threads.sort((a, b) => working(b) - working(a)).slice(0, 20);
  return shortTable("Thread", shown, label, TIME_PARTS.map((part, i) => ({ ...part, minor: i > 2 })),
    process.threads > shown.length && `${shown.length} of ${format.count(process.threads)}; threads.csv has all.`);
}

const processDetails = (process) => [
  timeBar(process),
  usesTable("Files", "process_id", process.id, "of_process", (use) => fileLink(use.file_id, use.path)),
  failuresTable(process),
  threadsTable(process),
  factList(process, PROCESS_FACTS),
];
