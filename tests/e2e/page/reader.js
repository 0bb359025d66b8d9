// Appended to a copy of report.html, before a script whose visit() uses the page and logs what it shows.

const say = (what, text) => console.log(`SEEN ${what}: ${text}`);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const settle = () => new Promise((done) => setTimeout(done));
const cardTitled = (title) => all(".card").find((one) => one.querySelector("h3")?.textContent === title);
const buttonNamed = (name, root) => all("button", root).find((button) => button.textContent === name);
const rowNames = (root) => all(":scope > * > table > tbody > tr:not(.details)", root).map((row) => row.firstChild.textContent);
const chartIn = (root) => Chart.getChart(root.querySelector("canvas"));

function search(root, text) {
  const input = root.querySelector("input");
  input.value = text;
  input.dispatchEvent(new Event("input"));
  return rowNames(root);
}

// What Tab and then Enter do to a button.
async function activate(button) {
  button.focus();
  button.click();
  await settle();
}

function pointAt(canvas, x, y) {
  const corner = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: corner.left + x, clientY: corner.top + y }));
}

addEventListener("load", async () => {
  await settle();
  say("foreign elements", all("img, main script, main svg, i").length);
  await visit();
  say("all", "done");
});
