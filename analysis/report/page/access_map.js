// The access map: a bitmap of cells inside Chart.js's axes.

// A cell comes as its distance from the last, its reads and writes, and a file for each of those that
// is not 0. A write's file is 0 if it is the read's.
function unpackCells({ cells }) {
  const unpacked = new Map();
  for (let i = 0, index = 0; i < cells.length;) {
    index += cells[i++];
    const reads = cells[i++], writes = cells[i++], readFile = reads && cells[i++];
    unpacked.set(index, { reads, writes, readFile, writeFile: writes && (cells[i++] || readFile) });
  }
  return unpacked;
}

// The cells as they are seen, with nothing of a kind that is hidden.
function visibleCells(map, shown) {
  const hidden = { reads: { writes: 0, writeFile: 0 }, writes: { reads: 0, readFile: 0 } }[shown];
  return new Map([...unpackCells(map)].map(([index, cell]) => [index, { ...cell, ...hidden }])
    .filter(([, cell]) => cell.reads || cell.writes));
}

function paintCells(map, cells) {
  const channels = (colour) => [1, 3, 5].map((at) => parseInt(seriesColour(colour).substr(at, 2), 16));
  const [readColour, mixedColour, writeColour] = [COLOUR.reads, COLOUR.both, COLOUR.writes].map(channels);
  const image = new ImageData(map.columns, map.rows);
  let most = 2;
  for (const cell of cells.values()) most = Math.max(most, cell.reads + cell.writes);
  for (const [index, { reads, writes }] of cells) {
    const at = 4 * ((map.rows - 1 - index % map.rows) * map.columns + Math.floor(index / map.rows));
    const [pure, purity] = [reads > writes ? readColour : writeColour, Math.abs(reads - writes) / (reads + writes)];
    for (let i = 0; i < 3; i++) image.data[at + i] = purity * pure[i] + (1 - purity) * mixedColour[i];
    image.data[at + 3] = 255 * (0.55 + 0.45 * Math.log(reads + writes) / Math.log(most));
  }
  const bitmap = element("canvas", { width: map.columns, height: map.rows });
  bitmap.getContext("2d").putImageData(image, 0, 0);
  return bitmap;
}

// The nearest cell with references, within a few of the pointer: a lone one is hard to hit.
function cellNear(map, cells, across, up) {
  const column = Math.floor(across * map.columns), row = Math.floor(up * map.rows);
  const steps = (cellsAlong) => (cellsAlong < 50 ? [0] : [0, -1, 1, -2, 2]);
  for (const sideways of steps(map.columns)) {
    for (const upwards of steps(map.rows)) {
      const at = { column: column + sideways, row: row + upwards };
      const cell = at.row >= 0 && at.row < map.rows && cells.get(at.column * map.rows + at.row);
      if (cell) return { ...at, ...cell };
    }
  }
}

function describeCell({ map, x }, cell, data) {
  const [first, next] = [cell.row, cell.row + 1].map((row) => Math.ceil(row * data.blocks.distinct / map.rows));
  const where = next - first > 1 ? `Blocks ${format.count(first)} to ${format.count(next - 1)}`
    : `Block ${format.count(first)}`;
  const when = format[x.unit](x.unit === "count" ? Math.floor(cell.column * map.span / map.columns)
    : cell.column * map.span / map.columns);
  return [
    ...[...new Set([cell.readFile, cell.writeFile])].filter(Boolean)
      .map((file) => block("code", data.map_files[file] ?? `File ${file} in files.csv`)),
    `${where}, at ${x.unit === "count" ? "reference " : ""}${when}`,
    [cell.reads && counted(cell.reads, "read"), cell.writes && counted(cell.writes, "write")].filter(Boolean).join(", "),
  ];
}

function accessMapCard(figures, data) {
  const { frame, canvas, show } = plot("Access map", true);
  const kinds = data.blocks.read_references && data.blocks.write_references ? ["all", "reads", "writes"] : ["all"];
  const legend = block("div.legend");
  let figure = figures[0], shown = kinds[0], cells;

  function beforeDatasetsDraw({ ctx, chartArea: area }) {
    ctx.imageSmoothingEnabled = false;
    ctx.drawImage(paintCells(figure.map, cells), area.left, area.top, area.width, area.height);
  }

  function draw() {
    cells = visibleCells(figure.map, shown);
    const axes = { x: { ...figure.x, max: figure.map.span }, y: { ...figure.y, max: data.blocks.distinct } };
    const keys = shown === "all" ? ["reads", "writes", "both"].filter((name) => kinds.length > 1 ||
      data.blocks[`${name.slice(0, -1)}_references`]) : [shown];
    legend.replaceChildren(...keys.map((name) => legendKey({ name, colour: COLOUR[name] })));
    hideTooltip();
    show({ data: { datasets: [] }, options: { ...chartOptions(axes, []), events: [] }, plugins: [{ beforeDatasetsDraw }] });
  }

  canvas.onmouseleave = hideTooltip;
  canvas.onmousemove = (event) => {
    const area = Chart.getChart(canvas).chartArea;
    const cell = cellNear(figure.map, cells, (event.offsetX - area.left) / area.width,
      (area.bottom - event.offsetY) / area.height);
    if (cell) showTooltip(event, ...describeCell(figure, cell, data));
    else hideTooltip();
  };

  draw();
  const controls = [
    choice(kinds, (index) => draw(shown = kinds[index])),
    choice(figures.map(({ x }) => (x.unit === "seconds" ? "by time" : "by reference")),
      (index) => draw(figure = figures[index])),
  ];
  return card("Access map", controls, legend, frame,
    note("Stronger colour is more references. Point at a mark for its file: where a mark spans " +
      "several, it is the one used last. Blocks are numbered by first touch, so even random reads " +
      "make a line here: a file's row opens to its real offsets."));
}
