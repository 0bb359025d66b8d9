// Uses the page with nothing but the focus and keys.

const focused = (node) => (document.activeElement === node ? "focused" : "not focused");
const key = (name) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: name, bubbles: true }));

async function useTables() {
  const files = cardTitled("Files");
  await activate(buttonNamed("Path", files));
  say("after sorting", document.activeElement.textContent.slice(0, 20));
  const opener = files.querySelector(".opener");
  await activate(opener);
  say("row", `${opener.ariaExpanded}, ${all(".details", files).length ? "with" : "without"} details, ${focused(opener)}`);
  await activate(buttonNamed("Path", files));
  say("still open after sorting", all(".details", files).length);
  await activate(cardTitled("Process tree").querySelector(".twisty"));
  say("after folding", document.activeElement.ariaLabel);
}

async function useLegend(figure) {
  const state = () => `${buttonNamed("lru", figure).ariaPressed}, ${chartIn(figure).isDatasetVisible(0) ? "shown" : "hidden"}`;
  await activate(buttonNamed("lru", figure));
  say("legend", `${state()}, ${focused(buttonNamed("lru", figure))}`);
  await activate(figure.querySelector('.choice [aria-pressed="false"]'));
  say("after switching the scale", state());
}

function useFlame() {
  const stops = all(".flame div").filter((box) => box.tabIndex === 0);
  say("flame stops", stops.length);
  stops[0].focus();
  key("ArrowDown");
  const callee = document.activeElement.textContent;
  document.activeElement.dispatchEvent(new FocusEvent("focus")); // A window with no focus sends none.
  const described = document.querySelector("#tooltip code").textContent === callee;
  say("flame down", `${callee === "all" ? "the root" : "a callee"}, ${described ? "described" : "not described"}`);
  key("Enter");
  say("flame zoomed", `${document.activeElement.style.width}, ${document.activeElement.textContent === callee ? "focused" : "lost"}`);
  key("Escape");
  say("flame back", document.activeElement.textContent);
}

async function visit() {
  const reachable = (node) => node.matches("button, [role=button]") || node.querySelector("button");
  say("unreachable controls", all("main *").filter((node) => node.onclick && !reachable(node)).length);
  await useTables();
  await useLegend(cardTitled("Hit ratio against cache size"));
  useFlame();
}
