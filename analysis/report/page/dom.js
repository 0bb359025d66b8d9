// Building blocks. Text only ever enters the page as a text node, so no name can be markup.

function element(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const block = (name, ...children) => element(name, {}, ...children);
const note = (text) => text && block("p.note", text);
const nothing = (text) => block("p.empty", text);

// Lets a long path wrap after its slashes, before it has to break inside a name.
const breakable = (text) => text.split(/(?<=\/)/).flatMap((part, i) => (i ? [block("wbr"), part] : part));

const card = (title, controls, ...children) =>
  block("div.card", block("header", block("h3", title), controls), ...children);

// A row of buttons of which one is pressed: at first, the first. Nothing if there is no choice.
function choice(labels, onChoose) {
  const buttons = labels.map((label, index) =>
    element("button", {
      type: "button",
      "aria-pressed": index === 0,
      onclick() {
        buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
        onChoose(index);
      },
    }, label));
  return labels.length > 1 && block("span.choice", buttons);
}

// `event` is anything with a clientX and a clientY.
function showTooltip(event, ...lines) {
  const tooltip = document.getElementById("tooltip");
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => block("div", line)));
  tooltip.hidden = false;
  const place = (at, size, room) => Math.max(0, at + size + 24 > room ? at - size - 12 : at + 12);
  tooltip.style.left = "0";
  tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
}

function hideTooltip() {
  document.getElementById("tooltip").hidden = true;
}

const themeValue = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const COLOUR = { all: 0, reads: 1, writes: 2, first: 3, second: 4, more: 5, both: 8 };
const seriesColour = (index) => themeValue(`series-${index}`);
