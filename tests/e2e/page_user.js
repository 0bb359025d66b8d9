// Appended to a copy of report.html: uses the page as a reader would, and logs what it shows.

const say = (what, text) => console.log(`SEEN ${what}: ${text}`);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const settle = () => new Promise((done) => setTimeout(done));
const cardTitled = (title) => all(".card").find((one) => one.querySelector("h3")?.textContent === title);
const firstCells = (root) => all("tbody tr", root).map((row) => row.firstChild.textContent).join(" | ");

function useFiles(files) {
  say("files", firstCells(files));
  const byPath = all("th button", files)[0];
  byPath.click();
  say("sorted", firstCells(files));
  const search = files.querySelector("input");
  search.value = "PLAIN";
  search.dispatchEvent(new Event("input"));
  say("found", `${firstCells(files)}.`);
}

function pointAtMap(canvas) {
  const area = Chart.getChart(canvas).chartArea, corner = canvas.getBoundingClientRect();
  for (const [place, x, y] of [["first", area.left + 2, area.bottom - 2], ["last", area.right - 2, area.top + 2]]) {
    canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: corner.left + x, clientY: corner.top + y }));
    say(`${place} mark`, document.querySelector("#tooltip code")?.textContent);
  }
}

function pointAtChart(chart) {
  if (!chart.data.datasets[0]?.data.length) return;
  chart.tooltip.setActiveElements([{ datasetIndex: 0, index: 0 }], { x: 0, y: 0 });
  say("tooltip", `${chart.tooltip.title} /${chart.tooltip.body[0].lines}`);
}

async function pressEverything() {
  for (const selector of [".choice button", "#theme", "tr.opens", ".twisty", ".flame div:last-child"]) {
    for (const control of all(selector).slice(0, 30)) {
      control.click();
      await settle();
    }
    const broken = document.querySelector("main").innerText.match(/\s(NaN|undefined|Infinity|null)\b.*/);
    if (broken) say("broken", broken[0].trim());
  }
}

addEventListener("load", async () => {
  await settle();
  say("title", document.querySelector("h1").textContent);
  say("answer", document.querySelector(".answer strong").textContent);
  say("sections", `${all("#links a").map((link) => link.textContent).join(", ")}.`);
  say("findings", all(".findings li").map((item) => item.textContent).join(" | "));
  say("flame", all(".flame div").map((box) => box.textContent).join(" "));
  if (cardTitled("Probed functions")) say("probed", firstCells(cardTitled("Probed functions")));
  say("foreign elements", all("img, main script, main svg, i").length);
  if (cardTitled("Files")?.querySelector("table")) useFiles(cardTitled("Files"));
  if (cardTitled("Access map")) pointAtMap(cardTitled("Access map").querySelector("canvas"));
  Object.values(Chart.instances).forEach(pointAtChart);
  await pressEverything();
  say("all", "done");
});
