// Puts the page together. A section that has nothing to show is left out.

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  const other = theme === "dark" ? "light" : "dark";
  const button = document.getElementById("theme");
  button.textContent = other === "dark" ? "Dark" : "Light";
  button.onclick = () => setTheme(other);
  charts.forEach((chart) => chart.update());
}

// A table comes as its columns and bare rows. `total` counts the rows that did not fit as well.
const unpackTable = ({ columns, rows, total }) =>
  Object.assign(rows.map((row) => Object.fromEntries(row.map((value, i) => [columns[i], value]))), { total });

function showReport(data) {
  for (const name of Object.keys(data.tables)) data.tables[name] = unpackTable(data.tables[name]);
  const sections = [
    ["Answers", answersSection],
    ["Cache", cacheSection],
    ["Blocks", blocksSection],
    ["Files", filesSection],
    ["Processes", processesSection],
    ["Calls", callsSection],
    ["Stacks", stacksSection],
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
prefersDark.onchange = () => setTheme(prefersDark.matches ? "dark" : "light");
prefersDark.onchange();
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
showReport(JSON.parse(document.getElementById("data").textContent));
