// A table that sorts and searches, and can show its rows as a tree.
//
// A column is {key, label, as}, where `as` names a format, or is "name" for a path or command. It
// is left out if all its cells are empty or zero, unless it is `always`; `clipped` keeps it to a line.
// Options: sortBy (a key), details (columns that a click on a row reveals), parentOf (gives a
// row's parent row), startsOpen (of a row), total (how many rows there were before the page's limit), whole
// (the file that has them all), empty (what to say if there are none), remark, fixed (no search).

const ROWS_AT_A_TIME = 200;
const isText = (column) => column.as === "name" || column.as === "text";
const hasValue = (row, column) => row[column.key] !== undefined && row[column.key] !== null;
const cellText = (row, column) =>
  hasValue(row, column) ? (format[column.as] || String)(row[column.key]) : "";

class Table {
  constructor(rows, columns, options) {
    Object.assign(this, { rows, options, query: "", limit: ROWS_AT_A_TIME, toggled: new Set() });
    this.columns = columns.filter((column) => column.always || rows.some((row) => row[column.key]));
    this.sorted = this.columns.find((column) => column.key === options.sortBy);
    this.descending = true;
    this.head = block("tr");
    this.body = block("tbody");
    this.footer = block("p.note");
    this.draw();
  }

  matching() {
    const words = this.query.toLowerCase().split(/\s+/).filter(Boolean);
    const rows = this.rows.filter((row) => {
      const text = this.columns.filter((column) => isText(column) || column.as === "id")
        .map((column) => cellText(row, column)).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    if (!this.sorted) return rows;
    const value = (row) => row[this.sorted.key] ?? (isText(this.sorted) ? "" : -1);
    const sign = this.descending ? -1 : 1;
    return rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  }

  // Depth first, without recursion: a chain of processes can be thousands long.
  asTree(rows) {
    const children = new Map();
    for (const row of rows) {
      const parent = this.options.parentOf(row);
      children.set(parent, children.get(parent) || []).get(parent).push(row);
    }
    const lines = [];
    const below = (parent, depth) => (children.get(parent) || []).map((row) => ({ row, depth })).reverse();
    for (const stack = below(undefined, 0); stack.length;) {
      const line = stack.pop();
      if (children.has(line.row))
        line.open = this.options.startsOpen(line.row) !== this.toggled.has(line.row);
      lines.push(line);
      if (line.open) stack.push(...below(line.row, line.depth + 1));
    }
    return lines;
  }

  heading(column) {
    const onclick = () => {
      this.descending = column === this.sorted ? !this.descending : !isText(column);
      this.sorted = column;
      this.draw();
    };
    const order = column === this.sorted && { "aria-sort": this.descending ? "descending" : "ascending" };
    return element(isText(column) ? "th.text" : "th", { ...order },
      element("button", { type: "button", onclick }, column.label));
  }

  branch({ row, depth, open }, text) {
    const onclick = (event) => {
      event.stopPropagation();
      if (!this.toggled.delete(row)) this.toggled.add(row);
      this.draw();
    };
    const twisty = open === undefined ? block("span")
      : element("button.twisty", { type: "button", "aria-expanded": open, onclick }, open ? "▾" : "▸");
    return element("div.branch", { style: `padding-left: ${14 * Math.min(depth, 16)}px` },
      twisty, block("span", text));
  }

  cell(line, column, largest) {
    const text = cellText(line.row, column), value = line.row[column.key];
    if (column.as === "name") {
      return element(column.clipped ? "td.name.clipped" : "td.name", column.clipped ? { title: text } : {},
        "depth" in line ? this.branch(line, text) : text);
    }
    if (isText(column)) return block("td.text", text);
    if (!value) return block("td.zero", text && "0");
    if (column.stands?.(line.row)) return block("td.best", text);
    if (column !== this.sorted || column.as === "id") return block("td", text);
    return element("td.measured", { style: `--share: ${100 * value / largest}%` }, text);
  }

  toggleDetails(node, row) {
    if (String(getSelection())) return;
    if (node.nextSibling?.className === "details") return node.nextSibling.remove();
    const facts = this.options.details.filter((column) => row[column.key])
      .map((column) => block(column.as === "name" ? "div.wide" : "div", block("dt", column.label), block("dd", cellText(row, column))));
    node.after(block("tr.details", element("td", { colspan: this.columns.length }, block("dl", facts))));
  }

  draw() {
    const rows = this.matching();
    const lines = this.options.parentOf && !this.query ? this.asTree(rows) : rows.map((row) => ({ row }));
    const largest = this.sorted && rows.reduce((most, row) => Math.max(most, row[this.sorted.key] || 0), 0);
    this.head.replaceChildren(...this.columns.map((column) => this.heading(column)));
    this.body.replaceChildren(...lines.slice(0, this.limit).map((line) => {
      const node = block(this.options.details ? "tr.opens" : "tr",
        this.columns.map((column) => this.cell(line, column, largest)));
      if (this.options.details) node.onclick = () => this.toggleDetails(node, line.row);
      return node;
    }));
    this.drawFooter(rows.length, lines.length);
  }

  drawFooter(matches, lines) {
    const { total, whole, remark } = this.options;
    const onclick = () => {
      this.limit *= 4;
      this.draw();
    };
    this.footer.replaceChildren(...[
      lines > this.limit && element("button", { type: "button", onclick }, "Show more"),
      this.query && ` ${counted(matches, "match", "matches")}.`,
      total > this.rows.length && ` This page holds the top ${format.count(this.rows.length)} of ` +
        `${format.count(total)}${whole ? `; ${whole} has all` : ""}.`,
      remark && ` ${remark}`,
    ].filter(Boolean));
  }
}

function tableCard(title, rows, columns, options = {}) {
  if (!rows.length) return options.empty && card(title, null, nothing(options.empty));
  const table = new Table(rows, columns, options);
  const search = !options.fixed && element("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${title}`,
    oninput() {
      table.query = search.value;
      table.draw();
    },
  });
  return card(title, search, block("div.scroll", block("table", block("thead", table.head), table.body)),
    table.footer);
}

const column = (key, label, as = "count", more = {}) => ({ key, label, as, ...more });
