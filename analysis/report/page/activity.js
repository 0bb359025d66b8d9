// The sections on processes, calls, and the samples of memory and load.

const LOAD_COLUMNS = [
  column("sampled_peak_resident_bytes", "Peak RSS", "bytes"),
  column("sampled_user_ns", "User CPU", "nanoseconds"),
  column("sampled_system_ns", "System CPU", "nanoseconds"),
  column("sampled_minor_faults", "Minor faults"),
  column("sampled_major_faults", "Major faults"),
  column("sampled_voluntary_switches", "Waits"),
  column("sampled_involuntary_switches", "Preempted"),
  column("sampled_storage_bytes_read", "From storage", "bytes"),
  column("sampled_storage_bytes_written", "To storage", "bytes"),
];

const PROCESS_COLUMNS = [
  column("brief", "Command", "name", { always: true, clipped: true, searchKey: "words" }),
  minorColumn("pid", "Pid", "id"),
];

function processesSection(data) {
  const { processes } = data.tables;
  processes.sort((a, b) => a.id - b.id);
  for (const row of processes) {
    row.brief = row.name || "(unknown)";
    row.words = `${row.name} ${row.command}`;
    row.end = row.signal ? `signal ${row.signal}` : row.exit_status === null ? "" : `exit ${row.exit_status}`;
  }
  return [tableCard("Process tree", processes, [
    ...PROCESS_COLUMNS,
    ...hostColumn(data),
    column("file_bytes_read", "Read", "bytes"),
    column("file_bytes_written", "Written", "bytes"),
    ...TIME_PARTS.slice(0, 3),
    column("opens", "Opens"),
    column("calls", "Calls"),
    column("errors", "Errors"),
    column("ran_ns", "Ran for", "nanoseconds"),
    column("end", "End", "text"),
  ], {
    parentOf: (row) => data.processes.get(row.parent_id),
    startsOpen: (row) => processes.length <= 100 || row.depth < 2,
    details: processDetails,
    total: processes.total,
    whole: "processes.csv",
    remark: "A process's figures leave out its children's. A row opens to its time, files and failures.",
  })];
}

function failuresCard({ tables: { failures }, processes }) {
  for (const row of failures)
    row.process = processes.has(row.process_id) ? processLabel(processes.get(row.process_id)) : `id ${row.process_id}`;
  return tableCard("Failed calls", failures, [
    column("path", "Path", "name", { always: true }),
    column("count", "Times"),
    column("error", "Error", "text", { searched: true }),
    column("call", "Call", "text", { searched: true }),
    column("process", "Process", "text", { searched: true }),
  ], { sortBy: "count", total: failures.total, whole: "failures.csv" });
}

function callsSection(data) {
  const { summary, tables: { syscalls, functions } } = data;
  const latencies = [["mean", "Mean"], ["p50", "Median"], ["p90", "90%"], ["p99", "99%"], ["max", "Longest"]];
  return [
    tableCard("System calls", syscalls, [
      column("name", "Call", "text", { searched: true }),
      column("calls", "Calls"),
      column("errors", "Errors"),
      column("bytes", "Bytes", "bytes"),
      column("total_ns", "Time", "nanoseconds"),
      ...latencies.map(([key, label]) => column(`${key}_ns`, label, "nanoseconds")),
    ], {
      sortBy: "calls",
      remark: [
        summary.latency_bias_ns > 0 && `Stopping adds about ${format.nanoseconds(summary.latency_bias_ns)} ` +
          "to a call, which is taken out of the times of those that stopped.",
        summary.times === "modelled" && "Time and Mean are partly modelled; the percentiles are as measured.",
      ].filter(Boolean).join(" "),
    }),
    failuresCard(data),
    tableCard("Probed functions", functions, [
      column("function", "Function", "name"),
      column("calls", "Calls"),
      column("returns", "Returns"),
      column("total_ns", "Time inside", "nanoseconds"),
      column("syscalls", "System calls"),
      ...TRAFFIC_COLUMNS,
    ], { sortBy: "total_ns", total: functions.total, whole: "functions.csv" }),
  ];
}

// `value` takes a sample and the one before it.
function sampleView({ samples, processes }, unit, value) {
  const series = [...new Set(samples.map((sample) => sample.process_id))].map((id, index) => {
    const own = samples.filter((sample) => sample.process_id === id);
    const program = processes.find((row) => row.id === id)?.command.split(" ")[0].split("/").pop() ?? "";
    return {
      name: `${program.slice(0, 24)} ${own[0].pid}`,
      style: "marked_line",
      colour: COLOUR.more + [0, 1, 7, 3, 4, 6][index],
      points: own.map((sample, i) => [sample.time_ns / 1e9, value(sample, own[i - 1])])
        .filter(([, y]) => Number.isFinite(y)),
    };
  });
  return {
    x: { label: "Time", unit: "seconds" },
    y: { unit },
    series,
    note: samples.total > samples.length ? `The ${series.length} largest processes; samples.csv has all.` : "",
  };
}

function sampleCards(tables) {
  const level = (key) => sampleView(tables, "bytes", (sample) => sample[`sampled_${key}_bytes`]);
  const total = (sample, keys) => keys.reduce((sum, key) => sum + sample[`sampled_${key}`], 0);
  const rate = (unit, scale, ...keys) => sampleView(tables, unit, (sample, before) =>
    before && scale * (total(sample, keys) - total(before, keys)) / (sample.time_ns - before.time_ns));
  return block("div.columns",
    viewsCard("Memory, sampled", [
      ["resident", level("resident")],
      ["anonymous maps", level("anonymous_mapped")],
      ["file maps", level("file_mapped")],
    ]),
    viewsCard("Load, sampled", [
      ["CPU", rate("percent", 100, "user_ns", "system_ns")],
      ["storage", rate("rate", 1e9, "storage_bytes_read", "storage_bytes_written")],
      ["faults/s", rate("count", 1e9, "minor_faults", "major_faults")],
    ]));
}

function samplesSection({ tables }) {
  const { samples, processes, mapped_files: mapped } = tables;
  return [
    samples.length > 2 && sampleCards(tables),
    tableCard("Processes, sampled", processes.filter((row) => row.sampled_user_ns !== null),
      [...PROCESS_COLUMNS, ...LOAD_COLUMNS], {
        sortBy: "sampled_peak_resident_bytes",
        remark: "These are samples from /proc: they miss what happened after a process's last one.",
      }),
    tableCard("Mapped files", mapped, [
      column("path", "Path", "name"),
      minorColumn("content", "Content", "text"),
      ...MAP_COLUMNS,
      column("mapped_bytes", "Mapped", "bytes"),
      column("sampled_resident_bytes", "Resident, sampled", "bytes"),
    ], {
      sortBy: "map_bytes_read",
      total: mapped.total,
      whole: "files.csv",
      remark: "A page counts once. Without --touches, all that were present count, and a fault brings its neighbours too.",
    }),
  ];
}
