// Reads each part of the page, and presses everything.

const firstCells = (root) => rowNames(root).join(" | ");

function useFiles(files) {
  say("files", firstCells(files));
  const byPath = all("th button", files)[0];
  byPath.click();
  say("sorted", firstCells(files));
  say("found", `${search(files, "PLAIN").join(" | ")}.`);
}

function pointAtMap(canvas) {
  const area = Chart.getChart(canvas).chartArea;
  for (const [place, x, y] of [["first", area.left + 2, area.bottom - 2], ["last", area.right - 2, area.top + 2]]) {
    pointAt(canvas, x, y);
    say(`${place} mark`, document.querySelector("#tooltip code")?.textContent);
  }
}

function pointAtChart(chart) {
  if (!chart.data.datasets[0]?.data.length) return;
  chart.tooltip.setActiveElements([{ datasetIndex: 0, index: 0 }], { x: 0, y: 0 });
  say("tooltip", `${chart.tooltip.title} /${chart.tooltip.body[0].lines}`);
}

async function pressEverything() {
  for (const selector of [".choice button", "button.key", "#theme", "tr.opens", ".link", ".twisty", ".flame div:last-child"]) {
    for (const control of all(selector).slice(0, 30)) {
      if (control.isConnected) control.click();
      await settle();
    }
    const broken = document.querySelector("main").innerText.match(/\s(NaN|undefined|Infinity|null)\b.*/);
    if (broken) say("broken", broken[0].trim());
  }
}

async function visit() {
  say("title", document.querySelector("h1").textContent);
  say("answer", document.querySelector(".answer strong").textContent);
  say("sections", `${all("#links a").map((link) => link.textContent).join(", ")}.`);
  say("findings", all(".findings li").map((item) => item.textContent).join(" | "));
  say("flame", all(".flame div").map((box) => box.textContent).join(" "));
  if (cardTitled("Probed functions")) say("probed", firstCells(cardTitled("Probed functions")));
  if (cardTitled("Files")?.querySelector("table")) useFiles(cardTitled("Files"));
  if (cardTitled("Access map")) pointAtMap(cardTitled("Access map").querySelector("canvas"));
  Object.values(Chart.instances).forEach(pointAtChart);
  await pressEverything();
}
