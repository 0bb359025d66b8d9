// A table that sorts and searches, and can show its rows as a tree.
//
// A column is {key, label, as}, where `as` names a format, or is "name" for a path or command. It
// is left out if all its cells are empty or zero, unless it is `always`. `clipped` keeps it to a line,
// `minor` drops it on a narrow screen, and `searched` has the search look in it as well as in names.
// `isBound` tells the rows in which its figure is only an upper bound.
// Options: sortBy (a key), details (gives what a row opens to), parentOf (gives a row's parent row),
// startsOpen (of a row), total (how many rows there were before the page's limit), whole (the file
// that has them all), empty (what to say if there are none), remark, fixed (no search).

const ROWS_AT_A_TIME = 200, LEADERS_UNFOLDED = 5;
const isText = (column) => column.as === "name" || column.as === "text";
const hasValue = (row, column) => row[column.key] !== undefined && row[column.key] !== null;
const boundText = (row, column) => (row[column.key] && column.isBound?.(row) ? "at most " : "");
const cellText = (row, column) =>
  hasValue(row, column) ? boundText(row, column) + (format[column.as] || String)(row[column.key]) : "";

// A plain word may be anywhere in a text. One with * or ? has to match all of it, or of a tail.
function matcher(word) {
  if (!/[*?]/.test(word)) return (text) => text.includes(word);
  const pattern = word.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*").replace(/\?/g, ".");
  const expression = new RegExp(`${word.startsWith("*") ? "^" : "(^|[/ ])"}${pattern}( |$)`);
  return (text) => expression.test(text);
}

class Table {
  constructor(rows, columns, options) {
    Object.assign(this, { rows, options, query: "", limit: ROWS_AT_A_TIME, descending: true });
    this.unfolded = new Map(); // Of the branches that no longer stand as they started.
    this.opened = new Map(); // From a row to the details that it shows.
    this.columns = columns.filter((column) => column.always || rows.some((row) => row[column.key]));
    this.sorted = this.columns.find((column) => column.key === options.sortBy);
    this.head = block("tr", this.columns.map((column) => this.heading(column)));
    this.body = block("tbody");
    this.status = element("span", { role: "status" });
    this.more = element("button", { type: "button", onclick: () => this.showMore() }, "Show more");
    this.footer = block("p.note", this.more, this.status);
    this.frame = block("div.scroll", block("table", block("thead", this.head), this.body));
    this.draw();
  }

  matching() {
    const tests = this.query.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
    const searched = this.columns.filter((column) => column.searched || column.as === "name" || column.as === "id");
    const rows = this.rows.filter((row) => tests.every((test) =>
      searched.some((column) => test((row[column.searchKey] ?? cellText(row, column)).toLowerCase()))));
    if (!this.sorted) return rows;
    const value = (row) => row[this.sorted.key] ?? (isText(this.sorted) ? "" : -1);
    const sign = this.descending ? -1 : 1;
    return rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  }

  isUnfolded(row) {
    return this.unfolded.get(row) ?? this.options.startsOpen(row);
  }

  // A branch goes where the first of its rows would. There is no recursion: a chain can be very long.
  asTree(rows) {
    const children = new Map(), placed = new Set();
    for (const first of rows) {
      for (let row = first; row && !placed.has(row); row = this.options.parentOf(row)) {
        const parent = this.options.parentOf(row);
        placed.add(row);
        children.set(parent, children.get(parent) || []).get(parent).push(row);
      }
    }
    const lines = [];
    const below = (parent, depth) => (children.get(parent) || []).map((row) => ({ row, depth })).reverse();
    for (const stack = below(undefined, 0); stack.length;) {
      const line = stack.pop();
      if (children.has(line.row)) line.open = this.isUnfolded(line.row);
      lines.push(line);
      if (line.open) for (const child of below(line.row, line.depth + 1)) stack.push(child);
    }
    return lines;
  }

  unfoldTo(row) {
    for (let up = this.options.parentOf?.(row); up; up = this.options.parentOf(up)) this.unfolded.set(up, true);
  }

  heading(column) {
    const onclick = () => {
      this.descending = column === this.sorted ? !this.descending : !isText(column);
      this.sorted = column;
      const leaders = this.matching().slice(0, LEADERS_UNFOLDED);
      leaders.forEach((row) => this.unfoldTo(row));
      this.draw(leaders[0]);
      this.frame.scrollTop = 0;
    };
    return element(`th${isText(column) ? ".text" : ""}${column.minor ? ".minor" : ""}`, { scope: "col" },
      element("button", { type: "button", onclick }, column.label));
  }

  branch({ row, depth, open }, label) {
    const onclick = (event) => {
      event.stopPropagation();
      this.unfolded.set(row, !open);
      this.draw();
      this.nodes.get(row).querySelector(".twisty").focus();
    };
    const twisty = open === undefined ? block("span") : element("button.twisty",
      { type: "button", "aria-expanded": open, "aria-label": open ? "Fold" : "Unfold", onclick }, open ? "▾" : "▸");
    return element("div.branch", { style: `--depth: ${Math.min(depth, 16)}` }, twisty, label);
  }

  nameCell(line, column, text) {
    // The row takes the click, whether a pointer or a key made it.
    const label = this.options.details && column === this.columns[0]
      ? element("button.opener", { type: "button", "aria-expanded": this.opened.has(line.row) }, breakable(text))
      : block("span", breakable(text));
    return element(column.clipped ? "td.name.clipped" : "td.name", column.clipped ? { title: text } : {},
      "depth" in line ? this.branch(line, label) : label);
  }

  cell(line, column, largest) {
    const text = cellText(line.row, column), value = line.row[column.key];
    if (column.as === "name") return this.nameCell(line, column, text);
    const td = column.minor ? "td.minor" : "td";
    if (isText(column)) return block(`${td}.text`, text);
    if (!value) return block(`${td}.zero`, text && "0");
    if (column.stands?.(line.row)) return block(`${td}.best`, text);
    if (column !== this.sorted || column.as === "id") return block(td, text);
    return element(`${td}.measured`, { style: `--share: ${100 * value / largest}%` }, text);
  }

  toggleDetails(row) {
    const node = this.nodes.get(row), details = this.opened.get(row);
    if (details) {
      dropCharts(details);
      details.remove();
      this.opened.delete(row);
    } else {
      this.opened.set(row, block("tr.details",
        element("td", { colspan: this.columns.length }, block("div.inside", this.options.details(row)))));
      node.after(this.opened.get(row));
    }
    node.querySelector(".opener").setAttribute("aria-expanded", !details);
  }

  // Brings the row into view, open, whatever has been searched for or folded.
  reveal(row) {
    if (this.search) this.search.value = this.query = "";
    this.unfoldTo(row);
    this.draw(row);
    if (!this.opened.has(row)) this.toggleDetails(row);
    const node = this.nodes.get(row);
    this.frame.scrollIntoView({ block: "center" });
    this.frame.scrollTop = node.offsetTop - this.head.offsetHeight;
    node.querySelector(".opener").focus({ preventScroll: true });
  }

  // If the button goes, the focus moves on to the first new row.
  showMore() {
    const first = this.limit;
    this.limit *= 4;
    this.draw();
    const node = [...this.nodes.values()][first];
    if (this.more.hidden) (node.querySelector("button") ?? Object.assign(node, { tabIndex: -1 })).focus();
  }

  line(line, largest) {
    const node = block(this.options.details ? "tr.opens" : "tr",
      this.columns.map((column) => this.cell(line, column, largest)));
    if (this.options.details)
      node.onclick = (event) => (event.detail && String(getSelection())) || this.toggleDetails(line.row);
    return node;
  }

  draw(wanted) {
    const rows = this.matching();
    const lines = this.options.parentOf && !this.query ? this.asTree(rows) : rows.map((row) => ({ row }));
    const largest = this.sorted && rows.reduce((most, row) => Math.max(most, row[this.sorted.key] || 0), 0);
    this.limit = Math.max(this.limit, lines.findIndex(({ row }) => row === wanted) + 1);
    this.columns.forEach((column, i) => {
      if (column === this.sorted)
        this.head.children[i].setAttribute("aria-sort", this.descending ? "descending" : "ascending");
      else this.head.children[i].removeAttribute("aria-sort");
    });
    this.nodes = new Map(lines.slice(0, this.limit).map((line) => [line.row, this.line(line, largest)]));
    this.body.replaceChildren(...[...this.nodes].flatMap(([row, node]) => [node, this.opened.get(row) ?? []].flat()));
    this.more.hidden = lines.length <= this.limit;
    this.status.textContent = this.statusText(rows.length);
  }

  statusText(matches) {
    const { total, whole, remark } = this.options, cut = total > this.rows.length;
    const beyond = cut && (this.query || (this.sorted && (!this.descending || isText(this.sorted))));
    return [
      this.query && `${counted(matches, "match", "matches")}.`,
      cut && `This page holds ${format.count(this.rows.length)} rows of ${format.count(total)}: the busiest, ` +
        `and the ${report.summary.leaders} highest in each column${whole ? `; ${whole} has all` : ""}.`,
      beyond && `The ${this.query ? "search" : "order"} is of those rows only.`,
      remark,
    ].filter(Boolean).join(" ");
  }
}

const tablesByTitle = new Map();

function tableCard(title, rows, columns, options = {}) {
  if (!rows.length) return options.empty && card(title, null, nothing(options.empty));
  const table = new Table(rows, columns, options);
  tablesByTitle.set(title, table);
  table.search = !options.fixed && element("input", {
    type: "search",
    placeholder: "Search, as in *.h",
    "aria-label": `Search ${title}`,
    oninput() {
      table.query = table.search.value;
      table.draw();
    },
  });
  return card(title, table.search, table.frame, table.footer);
}

// A name that leads to its row in another table, if the page has that row.
const rowLink = (title, row, text) => (row
  ? element("button.link.name", { type: "button", onclick: () => tablesByTitle.get(title).reveal(row) }, breakable(text))
  : block("code", breakable(text)));

// A few rows that neither sort nor search. `label` gives the first cell of each.
function shortTable(heading, rows, label, columns, remark) {
  const shown = columns.filter((column) => rows.some((row) => row[column.key]));
  const cell = (tag, column, text) => block(`${tag}${isText(column) ? ".text" : ""}${column.minor ? ".minor" : ""}`, text);
  return rows.length > 0 && block("div.short",
    block("table",
      block("thead", block("tr", block("th.text", heading), shown.map((column) => cell("th", column, column.label)))),
      block("tbody", rows.map((row) => block("tr", block("td.name", label(row)),
        shown.map((column) => cell("td", column, row[column.key] ? cellText(row, column) : "")))))),
    note(remark));
}

// The columns in which a row has something, as labelled values.
const factList = (row, columns) => block("dl", columns.filter((column) => row[column.key]).map((column) =>
  block(column.as === "name" ? "div.wide" : "div", block("dt", column.label), block("dd", cellText(row, column)))));

const column = (key, label, as = "count", more = {}) => ({ key, label, as, ...more });
const minorColumn = (key, label, as) => column(key, label, as, { minor: true });
