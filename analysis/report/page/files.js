// The section on files, directories and the names that were not found.

const TRAFFIC_COLUMNS = [
  column("bytes_read", "Read", "bytes"),
  column("bytes_written", "Written", "bytes"),
  column("reads", "Reads"),
  column("writes", "Writes"),
  column("opens", "Opens"),
];

const FILE_DETAILS = [
  column("id", "Id", "id"),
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
  column("read_ns", "Time in reads", "nanoseconds"),
  column("write_ns", "Time in writes", "nanoseconds"),
  column("sync_ns", "Time in syncs", "nanoseconds"),
  column("mapped_bytes", "Mapped", "bytes"),
  column("sampled_resident_bytes", "Resident, sampled", "bytes"),
  column("fate", "Fate", "text"),
  column("lifetime_ns", "Lifetime", "nanoseconds"),
  column("assumed_offsets", "Assumed offsets"),
];

const hostColumn = ({ summary }) => (summary.hosts > 1 ? [column("host", "Host", "text")] : []);

function addMoved(rows) {
  for (const row of rows) {
    row.moved = row.bytes_read + row.bytes_written;
    row.request = row.moved && row.moved / (row.reads + row.writes);
    row.time = row.read_ns + row.write_ns + row.sync_ns;
  }
  return rows;
}

function filesCard(data) {
  const { files } = data.tables;
  return tableCard("Files", addMoved(files), [
    column("path", "Path", "name"),
    ...hostColumn(data),
    column("type", "Type", "text"),
    column("pattern", "Pattern", "text"),
    column("moved", "Moved", "bytes"),
    column("bytes_touched", "Touched", "bytes"),
    ...TRAFFIC_COLUMNS,
    column("request", "Request", "bytes"),
    column("syncs", "Syncs"),
    column("time", "Time", "nanoseconds"),
  ], {
    details: FILE_DETAILS,
    total: files.total,
    whole: "files.csv",
    remark: "Touched counts each byte once; Request is the mean size. Click a row for more.",
    empty: data.summary.source !== "blocks" && "No file was used.",
  });
}

function directoriesCard(data) {
  const { directories } = data.tables;
  const byPath = new Map(directories.map((row) => [`${row.host}\0${row.path}`, row]));
  const parentOf = ({ host, path }) => (path === "/" ? undefined
    : byPath.get(`${host}\0${path.slice(0, Math.max(path.lastIndexOf("/"), 1))}`));
  return tableCard("Directories", addMoved(directories), [
    column("path", "Path", "name"),
    ...hostColumn(data),
    column("files", "Files"),
    column("moved", "Moved", "bytes"),
    ...TRAFFIC_COLUMNS,
  ], {
    sortBy: "moved",
    parentOf: (row) => (parentOf(row) === row ? undefined : parentOf(row)),
    startsOpen: (row) => row.moved * 10 > directories[0].moved,
    total: directories.total,
    whole: "directories.csv",
    remark: "A directory counts the files at every depth below it.",
  });
}

function failedLookupCards({ tables: { missing_names: names, missing_paths: paths } }) {
  const failures = [column("failures", "Failures"), column("total_ns", "Time", "nanoseconds")];
  return names.length + paths.length > 0 && block("div.columns",
    tableCard("Failed lookups by name", names, [column("name", "Name", "name"), column("paths", "Places"), ...failures],
      { sortBy: "failures", total: names.total, whole: "missing_names.csv" }),
    tableCard("Failed lookups by path", paths, [column("path", "Path", "name"), ...failures],
      { sortBy: "failures", total: paths.total, whole: "missing_paths.csv" }));
}

const filesSection = (data) => [filesCard(data), directoriesCard(data), failedLookupCards(data)];
