// The access map: a bitmap of cells inside Chart.js's axes.

// The cells come as runs of four numbers: the distance from the last, reads, writes and a file.
function unpackCells({ cells }) {
  const unpacked = new Map();
  for (let i = 0, index = 0; i < cells.length; i += 4)
    unpacked.set(index += cells[i], { reads: cells[i + 1], writes: cells[i + 2], file: cells[i + 3] });
  return unpacked;
}

function paintCells(map, cells, shown) {
  const channels = (colour) => [1, 3, 5].map((at) => parseInt(seriesColour(colour).substr(at, 2), 16));
  const [readColour, mixedColour, writeColour] = [COLOUR.reads, COLOUR.both, COLOUR.writes].map(channels);
  const image = new ImageData(map.columns, map.rows);
  let most = 2;
  for (const cell of cells.values()) most = Math.max(most, cell.reads + cell.writes);
  for (const [index, cell] of cells) {
    const reads = shown === "writes" ? 0 : cell.reads, writes = shown === "reads" ? 0 : cell.writes;
    if (!reads && !writes) continue;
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
    cell.file > 0 && block("code", data.map_files[cell.file] ?? `File ${cell.file} in files.csv`),
    `${where}, at ${x.unit === "count" ? "reference " : ""}${when}`,
    `${counted(cell.reads, "read")}, ${counted(cell.writes, "write")}`,
  ];
}

function accessMapCard(figures, data) {
  const { frame, canvas, show } = plot("Access map", true);
  const kinds = data.blocks.read_references && data.blocks.write_references ? ["all", "reads", "writes"] : ["all"];
  let figure = figures[0], shown = kinds[0], cells;

  function beforeDatasetsDraw({ ctx, chartArea: area }) {
    ctx.imageSmoothingEnabled = false;
    ctx.drawImage(paintCells(figure.map, cells, shown), area.left, area.top, area.width, area.height);
  }

  function draw() {
    cells = unpackCells(figure.map);
    const axes = { x: { ...figure.x, max: figure.map.span }, y: { ...figure.y, max: data.blocks.distinct } };
    const keys = [["reads", data.blocks.read_references], ["writes", data.blocks.write_references],
      ["both", kinds.length > 1]]
      .filter(([, references]) => references)
      .map(([name]) => ({ name, style: "points", colour: COLOUR[name], points: [] }));
    const options = { ...chartOptions(axes, keys), events: [] };
    show({ data: { datasets: keys.map(dataset) }, options, plugins: [{ beforeDatasetsDraw }] });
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
  return card("Access map", controls, frame,
    note("Stronger colour is more references. Point at a mark for its file: where a mark spans " +
      "several, it is the one used last."));
}
