// Measures the page in a narrow frame and in both themes, and then loads it again.

function brokenWords(heading) {
  const text = heading.firstChild, range = document.createRange();
  return [...text.data.matchAll(/\w+/g)].filter(({ index, 0: word }) => {
    range.setStart(text, index);
    range.setEnd(text, index + word.length);
    return range.getClientRects().length > 1;
  }).length;
}

const showsNumber = (frame) => all("tbody tr:first-child td:not(.name, .text)", frame).some((cell) =>
  cell.offsetWidth && cell.getBoundingClientRect().right <= frame.getBoundingClientRect().right);

// As WCAG defines them.
function luminance(colour) {
  const [red, green, blue] = colour.match(/\d+/g).map((value) =>
    (value / 255 <= 0.04045 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function zerosAreLegible() {
  const zero = document.querySelector("td.zero");
  const lights = [getComputedStyle(zero).color, getComputedStyle(zero.closest(".card")).backgroundColor].map(luminance);
  return (Math.max(...lights) + 0.05) / (Math.min(...lights) + 0.05) >= 4.5;
}

async function visit() {
  const theme = () => document.documentElement.dataset.theme;
  if (window.name) return say("theme is kept", theme() === window.name);
  say("page overflows", document.documentElement.scrollWidth > innerWidth);
  say("broken words", all("h1, h2, h3").reduce((sum, heading) => sum + brokenWords(heading), 0));
  say("tables with no number in view", all(".scroll, .short").filter((frame) => !showsNumber(frame)).length);
  const before = zerosAreLegible();
  await activate(document.getElementById("theme"));
  say("zeros are legible", `${before} ${zerosAreLegible()}`);
  window.name = theme();
  location.reload();
}
