// Puts the page together. A section that has nothing to show is left out.

// A browser may refuse storage to a page that is opened from a file. The choice then lasts one visit.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("stctrace-theme", theme);
    return localStorage.getItem("stctrace-theme");
  } catch {
    return null;
  }
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "light" : "dark";
  const button = document.getElementById("theme");
  button.textContent = other === "dark" ? "Dark" : "Light";
  button.onclick = () => setTheme(storedTheme(other) ?? other);
  charts.forEach((chart) => chart.update());
}

// A table comes as its columns and bare rows. `total` counts the rows that did not fit as well.
const unpackTable = ({ columns, rows, total }) =>
  Object.assign(rows.map((row) => Object.fromEntries(row.map((value, i) => [columns[i], value])))
    .sort((a, b) => a.order - b.order), { total });

function showReport(data) {
  for (const name of Object.keys(data.tables)) data.tables[name] = unpackTable(data.tables[name]);
  for (const name of ["files", "processes"]) data[name] = new Map(data.tables[name].map((row) => [row.id, row]));
  const sections = [
    ["Answers", answersSection],
    ["Files", filesSection],
    ["Processes", processesSection],
    ["Calls", callsSection],
    ["Stacks", stacksSection],
    ["Cache", cacheSection],
    ["Blocks", blocksSection],
    ["Memory and load", samplesSection],
  ];
  for (const [title, build] of sections) {
    const parts = (build(data) || []).filter(Boolean);
    if (!parts.length) continue;
    const id = title.split(" ")[0].toLowerCase();
    document.getElementById("main").append(
      element("section", { id }, build !== answersSection && block("h2", title), parts));
    document.getElementById("links").append(element("a", { href: `#${id}` }, title));
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(storedTheme() ?? (prefersDark.matches ? "dark" : "light"));
prefersDark.onchange();
if (hasCharts) Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
const report = JSON.parse(document.getElementById("data").textContent);
showReport(report);
