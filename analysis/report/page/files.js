// The section on files, directories and the names that were not found.

const TRAFFIC_COLUMNS = [
  column("bytes_read", "Read", "bytes"),
  column("bytes_written", "Written", "bytes"),
  column("reads", "Reads"),
  column("writes", "Writes"),
  column("opens", "Opens"),
];

const hostColumn = ({ summary }) => (summary.hosts > 1 ? [column("host", "Host", "text", { searched: true })] : []);

const USED_COLUMN = column("bytes_used", "Used", "bytes", { isBound: (row) => row.bytes_used_is_bound });
const MAP_COLUMNS = [["map_bytes_read", "Read by mapping"], ["map_bytes_written", "Written by mapping"]]
  .map(([key, label]) => column(key, label, "bytes", { isBound: (row) => !row.map_exact }));

function filesCard(data) {
  const { files } = data.tables;
  return tableCard("Files", files, [
    column("path", "Path", "name"),
    ...hostColumn(data),
    minorColumn("type", "Type", "text"),
    column("peer", "Peer", "text", { searched: true }),
    minorColumn("pattern", "Pattern", "text"),
    USED_COLUMN,
    column("total_ns", "Time", "nanoseconds"),
    column("storage_bytes_read", "From storage", "bytes"),
    column("bytes_touched", "Touched", "bytes"),
    ...TRAFFIC_COLUMNS,
    ...MAP_COLUMNS,
    column("request", "Request", "bytes"),
    column("syncs", "Syncs"),
  ], {
    details: fileDetails,
    total: files.total,
    whole: "files.csv",
    remark: "Used is what calls moved, and the mapped pages of all but small libraries. " +
      "From storage is an estimate, Touched counts each byte once, and Request is the mean size. " +
      "A row opens to the file's processes, times and offsets.",
    empty: data.summary.source !== "blocks" && "No file was used.",
  });
}

function directoriesCard(data) {
  const { directories } = data.tables;
  const byPath = new Map(directories.map((row) => [`${row.host}\0${row.path}`, row]));
  const parentOf = ({ host, path }) => (path === "/" ? undefined
    : byPath.get(`${host}\0${path.slice(0, Math.max(path.lastIndexOf("/"), 1))}`));
  return tableCard("Directories", directories, [
    column("path", "Path", "name"),
    ...hostColumn(data),
    USED_COLUMN,
    column("files", "Files"),
    column("total_ns", "Time", "nanoseconds"),
    column("storage_bytes_read", "From storage", "bytes"),
    ...TRAFFIC_COLUMNS,
  ], {
    sortBy: "bytes_used",
    parentOf: (row) => (parentOf(row) === row ? undefined : parentOf(row)),
    startsOpen: (row) => row.bytes_used * 10 > directories[0].bytes_used,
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
